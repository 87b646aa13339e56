package io.millrace.net;

import static io.netty.channel.SelectStrategy.CONTINUE;
import static io.netty.channel.SelectStrategy.SELECT;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LookoutTest {
    private static final long POLL_NANOS = 1000;

    private long now;
    private final Lookout lookout = new Lookout(() -> now);

    /** Returns for how long the loop stays awake after sending, when the answer takes that long. */
    private long awakeAfterSending(int messages, long answerNanos) throws Exception {
        lookout.sent(messages);
        return awakeUntil(answerNanos);
    }

    private long awakeUntil(long answerNanos) throws Exception {
        long start = now;
        while (lookout.calculateStrategy(() -> (now += POLL_NANOS) - start >= answerNanos ? 1 : 0, false) == CONTINUE) {
            assertThat(now - start).isLessThanOrEqualTo(Lookout.SYNC_NANOS);
        }
        return now - start;
    }

    @Test
    void aLoopThatHasSentNothingSleeps() throws Exception {
        assertThat(lookout.calculateStrategy(() -> 0, false)).isEqualTo(SELECT);
    }

    @Test
    void aLoopThatHasSentManyMessagesSleeps() throws Exception {
        assertThat(awakeAfterSending(20, 10_000)).isZero();
    }

    @Test
    void aLoopStaysAwakeForAQuickAnswerToALoneMessage() throws Exception {
        for (int request = 0; request < 100; request++) {
            assertThat(awakeAfterSending(1, 10_000)).isEqualTo(10_000);
        }
    }

    @Test
    void aLoopStaysAwakeThroughAQuickSyncOnlyWhileItServesOneMessageAtATime() throws Exception {
        awakeAfterSending(1, 10_000);
        lookout.awaitsSync();
        assertThat(awakeUntil(150_000)).isEqualTo(150_000);

        awakeAfterSending(20, 10_000);
        lookout.awaitsSync();
        assertThat(awakeUntil(150_000)).isZero();
    }

    @Test
    void slowAnswersAreSeldomWaitedForUntilTheyAreQuickAgain() throws Exception {
        long awake = 0;
        for (int request = 0; request < 10_000; request++) {
            awake += awakeAfterSending(1, 1_000_000);
        }
        assertThat(awake).isLessThan(25 * Lookout.ANSWER_NANOS);

        for (int request = 0; request < Lookout.MOST_SKIPS; request++) {
            awakeAfterSending(1, 10_000);
        }
        assertThat(awakeAfterSending(1, 10_000)).isEqualTo(10_000);
    }
}
