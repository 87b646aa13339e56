package io.millrace.server;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Millrace;
import io.millrace.MillraceException;
import org.junit.jupiter.api.Test;

class BucketProviderTest {
    @Test
    void withoutTheS3ModuleAStartNamesTheDependency() {
        assertThatThrownBy(() -> Millrace.builder()
                        .config("jetstream { object_store { bucket: old, endpoint: 'http://127.0.0.1:1' } }")
                        .start())
                .isInstanceOf(MillraceException.class)
                .hasMessageContaining("add the dependency io.millrace:millrace-s3");
    }
}
