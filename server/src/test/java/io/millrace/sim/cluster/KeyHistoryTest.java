package io.millrace.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class KeyHistoryTest {
    private final KeyHistory history = new KeyHistory();

    @BeforeEach
    void writeOnce() {
        history.writeBegan("a", KeyHistory.ANY, 1);
        history.written("a", 1, 2);
    }

    @Test
    void aWriteWithoutAnAnswerMayTakeEffectMuchLater() {
        history.writeBegan("b", 1, 3);
        history.read("a", 1, 4, 5);
        history.read("b", 2, 6, 7);
        assertThat(history.violations()).isEmpty();
    }

    @Test
    void aReadMayNotMissAnAcknowledgedWrite() {
        history.read("", 0, 3, 4);
        assertThat(history.violations()).hasSize(1);
    }

    @Test
    void readsMayNotGoBack() {
        history.writeBegan("b", KeyHistory.ANY, 3);
        history.read("b", 2, 4, 5);
        history.read("a", 1, 6, 7);
        assertThat(history.violations()).isNotEmpty();
    }

    @Test
    void twoWritesMayNotBothFollowTheRevisionThatTheyExpect() {
        history.writeBegan("b", 1, 3);
        history.writeBegan("c", 1, 4);
        history.written("b", 2, 5);
        history.written("c", 3, 6);
        assertThat(history.violations()).containsExactly("c expected 1 and followed 2");
    }

    @Test
    void aRefusalMayNotNameARevisionThatNobodyWrote() {
        history.writeBegan("b", 1, 3);
        history.refused("b", 2, 4);
        assertThat(history.violations()).containsExactly("nobody wrote revision 2");
    }
}
