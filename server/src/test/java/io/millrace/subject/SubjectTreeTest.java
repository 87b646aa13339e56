package io.millrace.subject;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Slice;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SubjectTreeTest {
    private final SubjectTree<Integer> tree = new SubjectTree<>();
    private final SubjectMatcher<Integer> matcher = tree.newMatcher();

    @Test
    void subjectsThatDifferOnlyUnderAWildcardShareOneWalk() {
        tree.add("_INBOX.abc.*", 1);
        tree.add("$JS.ACK.S.C.>", 2);
        for (int i = 0; i < 100; i++) {
            assertThat(match("_INBOX.abc." + i).get(0)).isEqualTo(1);
            assertThat(match("$JS.ACK.S.C.1" + ".2".repeat(i)).get(0)).isEqualTo(2);
        }
        assertThat(matcher.walks()).isEqualTo(2);
        assertThat(match("_INBOX.abc.1.2").size()).isZero();
        assertThat(match("$JS.ACK.S.C.1..2").size()).isZero();
    }

    @Test
    void aValueIsFiledOnceUnderAFilter() {
        assertThat(tree.add("a", 1)).isTrue();
        assertThat(tree.add("a", 1)).isFalse();
        assertThat(tree.remove("a.b", 1)).isFalse();
        assertThat(tree.size()).isEqualTo(1);
    }

    @Test
    void aHundredThousandValuesFitOnOneSubjectAndUnderOneNode() {
        int count = 100_000;
        for (int i = 0; i < count; i++) {
            tree.add("same", i);
            tree.add("each." + i, i);
        }
        assertThat(match("same").size()).isEqualTo(count);
        for (int i = count - 1; i >= 0; i--) {
            assertThat(match("each." + i).get(0)).isEqualTo(i);
            tree.remove("same", i);
            tree.remove("each." + i, i);
        }
        assertThat(tree.isEmpty()).isTrue();
    }

    @Test
    void aVeryDeepFilterDoesNotOverflowTheStack() {
        String deep = "a.".repeat(50_000) + "z";
        tree.add(deep, 1);
        int[] visits = {0};
        tree.forEachOverlapping(">", value -> visits[0]++);
        assertThat(visits[0]).isEqualTo(1);
        assertThat(match(deep).size()).isEqualTo(1);
        assertThat(tree.remove(deep, 1)).isTrue();
    }

    @Test
    void aReaderAlwaysFindsAValueWhileAnotherThreadChangesItsNeighbours() {
        tree.add("a.first", -2);
        tree.add("a.stays", -100);
        CompletableFuture<Void> churn = CompletableFuture.runAsync(() -> {
            for (int i = 0; i < 50_000; i++) {
                tree.add("a." + i, i);
                tree.add("a.stays", i);
                tree.remove("a." + (i - 50), i - 50);
                tree.remove("a.stays", i);
            }
        });
        do {
            assertThat(match("a.stays").get(0)).isEqualTo(-100);
        } while (!churn.isDone());
        churn.join();
    }

    private Matches<Integer> match(String subject) {
        return matcher.match(Slice.of(subject));
    }
}
