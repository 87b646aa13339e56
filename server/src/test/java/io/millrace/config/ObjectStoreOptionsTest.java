package io.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.io.Clock;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ObjectStoreOptionsTest {
    private static ServerOptions server(String block, Map<String, String> environment) {
        return ServerOptions.parse("jetstream { store_dir: /s, object_store " + block + " }", environment);
    }

    private static ObjectStoreOptions parse(String keys) {
        return server("{ " + keys + " }", Map.of()).jetStream().objectStore();
    }

    @Test
    void everyKeyReachesItsOption() {
        assertThat(parse("bucket: old, prefix: nats/prod, endpoint: http://127.0.0.1:9000, region: eu-west-1"))
                .isEqualTo(
                        new ObjectStoreOptions("old", "nats/prod/", URI.create("http://127.0.0.1:9000"), "eu-west-1"));
    }

    @Test
    void onlyTheBucketIsNeededAndFalseTurnsItOff() {
        assertThat(parse("bucket: old, prefix: '', endpoint: '', region: ''"))
                .isEqualTo(new ObjectStoreOptions("old", "", null, null));
        assertThat(server("false", Map.of()).jetStream().objectStore()).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            prefix: "/"                                    | s3://old/
            prefix: a/b, region: eu-west-1                 | s3://old/a/b/
            prefix: "/a/b/"                                | s3://old/a/b/
            endpoint: "HTTPS://S3.Example.com:443/"        | https://s3.example.com/old/
            endpoint: "http://[::1]:9000/s3/", prefix: a/  | http://[::1]:9000/s3/old/a/
            """)
    void aPlaceHasOneSpelling(String keys, String place) {
        assertThat(parse("bucket: old, " + keys).place()).isEqualTo(place);
    }

    @Test
    void theEnvironmentNamesTheEndpointIfTheConfigDoesNot() {
        Map<String, String> both = Map.of("AWS_ENDPOINT_URL", "http://any", "AWS_ENDPOINT_URL_S3", "http://s3");
        assertThat(server("{ bucket: old }", both).jetStream().objectStore().place())
                .isEqualTo("http://s3/old/");
        assertThat(server("{ bucket: old, endpoint: http://own }", both)
                        .jetStream()
                        .objectStore()
                        .place())
                .isEqualTo("http://own/old/");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            region: eu-west-1                              | object_store must be given a bucket
            bucket: "s3://old"                             | bucket must be a name
            bucket: old, region: "eu west"                 | region must be a name
            bucket: old, prefix: a/../b                    | prefix must be a folder
            bucket: old, prefix: "a//b"                    | prefix must be a folder
            bucket: old, prefix: "a\\nb"                   | prefix must be a folder
            bucket: old, endpoint: "localhost:9000"        | endpoint must be a URL such as
            bucket: old, endpoint: "http://a:99999"        | endpoint must be a URL such as
            bucket: old, endpoint: "http://a?key=hunter2"  | without a query
            bucket: old, endpoint: "http://me:hunter2@a"   | without credentials
            bucket: old, secret_key: hunter2               | unknown field "secret_key"
            """)
    void whatCannotWorkIsRefusedWithoutItsValue(String keys, String problem) {
        assertThatThrownBy(() -> parse(keys))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(problem)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aPrefixLeavesRoomInAKey() {
        assertThatThrownBy(() -> parse("bucket: old, prefix: " + "é".repeat(257)))
                .hasMessageContaining("512 bytes");
    }

    @Test
    void aReloadCannotMoveTheBucket() throws Exception {
        LiveConfig config = new LiveConfig(server("{ bucket: old, prefix: a }", Map.of()), Clock.SYSTEM);
        config.reload(server("{ bucket: old, prefix: a/ }", Map.of()));
        assertThatThrownBy(() -> config.reload(server("{ bucket: new, prefix: a }", Map.of())))
                .hasMessage("only a restart can change jetstream");
    }
}
