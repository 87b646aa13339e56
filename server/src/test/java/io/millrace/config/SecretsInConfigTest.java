package io.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

class SecretsInConfigTest {
    @Test
    void aVariableNamedPassIsNotTakenForTheBlocksOwnPassword() {
        AccessOptions access = read("authorization { PASS: s3cret, users: [{user: ann, password: $PASS}] }");

        assertThat(access.users()).extracting(UserOptions::password).containsExactly("s3cret");
        assertThatThrownBy(() -> read("authorization { PASS: s3cret }")).hasMessageContaining("together with a user");
    }

    @Test
    void theRestOfAnUnquotedSecretIsNotRepeatedAsAnUnknownKey() {
        assertThatThrownBy(() -> read("authorization { user: ann, password: hunter,sesame=2 }"))
                .hasMessageContaining("needs quotes")
                .hasMessageNotContaining("sesame");
        assertThatThrownBy(() -> read("authorization { user: ann, password: hunter, sesame: 2 }"))
                .hasMessageContaining("unknown field \"sesame\"");
    }

    private static AccessOptions read(String config) {
        return ServerOptions.parse(config, Map.of()).access();
    }
}
