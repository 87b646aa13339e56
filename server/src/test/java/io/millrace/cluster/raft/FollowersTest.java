package io.millrace.cluster.raft;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FollowersTest {
    @Test
    void halfOfTheVotersAreNoMajority() {
        List<Member> voters =
                Stream.of("a", "b", "c", "d").map(name -> new Member(name, 1)).toList();
        Followers followers = new Followers(voters.get(0), 1);

        followers.of(voters.get(1)).matched = 7;
        followers.of(voters.get(2)).matched = 6;

        assertThat(followers.majorityHolds(voters, 6)).isTrue();
        assertThat(followers.majorityHolds(voters, 7)).isFalse();
    }
}
