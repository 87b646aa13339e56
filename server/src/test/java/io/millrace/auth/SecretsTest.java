package io.millrace.auth;

import static org.assertj.core.api.Assertions.assertThat;

import at.favre.lib.crypto.bcrypt.BCrypt;
import io.millrace.testing.Await;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SecretsTest {
    @Test
    void aCrowdWithOnePasswordGetsInTogetherAndTakesNobodyElseAlong() {
        String hash = BCrypt.withDefaults().hashToString(10, "right".toCharArray());
        int crowd = 100 * Runtime.getRuntime().availableProcessors();
        try (Secrets secrets = new Secrets()) {
            List<CompletableFuture<Boolean>> right = IntStream.range(0, crowd)
                    .mapToObj(each -> secrets.matches(hash, "right"))
                    .toList();
            CompletableFuture<Boolean> wrong = secrets.matches(hash, "wrong");

            assertThat(right).allMatch(Await::result);
            assertThat(Await.result(wrong)).isFalse();
        }
    }
}
