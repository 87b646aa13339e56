package io.millrace.s3;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FailuresTest {
    @Test
    void aClassThatTheJreLacksIsNotBlamedOnTheEndpoint() {
        Throwable thrown = new NoClassDefFoundError().initCause(new ClassNotFoundException("jdk.net.Sockets"));

        assertThat(Failures.of(new Attempt(Action.GET, "s3://bucket/key"), thrown))
                .hasMessageContainingAll("jdk.net.Sockets", "JRE")
                .hasMessageNotContaining("endpoint");
    }
}
