package io.millrace.jetstream.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.config.JetStreamOptions.Limits;
import org.junit.jupiter.api.Test;

/** Only a create refuses {@code mirror_direct} without a mirror, as the table of creates shows. */
class MirrorDirectTest {
    private final StreamConfig promoted = StreamConfig.EMPTY.with(c -> {
        c.name = "A";
        c.mirrorDirect = true;
    });

    @Test
    void anUpdateMayLeaveItOnWithoutAMirror() {
        assertThat(StreamConfigRules.normalize(promoted, false, Limits.DEFAULT, name -> null)
                        .mirrorDirect())
                .isTrue();
    }

    @Test
    void suchAStreamCanBeRestored() {
        assertThat(StreamConfigRules.forRestore(promoted, Limits.DEFAULT, name -> null)
                        .mirrorDirect())
                .isTrue();
    }
}
