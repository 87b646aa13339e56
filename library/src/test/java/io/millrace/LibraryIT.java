package io.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.condition.OS.LINUX;

import com.sun.net.httpserver.HttpServer;
import io.millrace.config.ServerOptions;
import io.millrace.io.Bucket;
import io.millrace.server.BucketProvider;
import io.nats.client.Connection;
import io.nats.client.NKey;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.api.StreamConfiguration;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;

/** Runs on the shaded jar, and makes each bundled library work after it has been moved and trimmed. */
class LibraryIT {
    @TempDir
    Path folder;

    private static Path jar() throws Exception {
        return Path.of(Millrace.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
    }

    private static List<String> filesOf(String suffix) throws Exception {
        try (JarFile jar = new JarFile(jar().toString().replaceFirst("\\.jar$", suffix + ".jar"))) {
            return jar.stream()
                    .filter(entry -> !entry.isDirectory())
                    .map(ZipEntry::getName)
                    .toList();
        }
    }

    @Test
    void nothingInTheJarCanCollideWithTheApplicationsLibraries() throws Exception {
        assertThat(filesOf(""))
                .contains("META-INF/LICENSE", "META-INF/NOTICE")
                .allMatch(name -> name.startsWith("io/millrace/") || name.matches("META-INF/.*(?<!\\.class)"))
                .noneMatch(name -> name.matches("META-INF/services/(?!io\\.millrace).*"))
                .noneMatch(name -> name.matches("META-INF/native/(?!(lib)?io_millrace_shaded_).*"))
                .noneMatch(name -> name.startsWith("io/millrace/cli/") || name.contains("picocli"));
        try (JarFile jar = new JarFile(jar().toFile())) {
            assertThat(jar.getManifest().getMainAttributes().getValue("Automatic-Module-Name"))
                    .isEqualTo("io.millrace");
        }
    }

    @Test
    void itHasSourcesAndJavadocOfTheApiAlone() throws Exception {
        assertThat(filesOf("-sources")).contains("io/millrace/Millrace.java", "io/millrace/server/Server.java");
        assertThat(filesOf("-javadoc"))
                .contains("io/millrace/Millrace.Builder.html")
                .noneMatch(name -> name.matches("io/millrace/(?!class-use).*/.*"));
    }

    @Test
    @EnabledOnOs(value = LINUX, architectures = "amd64")
    void itsNativeLibrariesLoadBesideThoseOfAnotherNetty() throws Exception {
        for (String prefix : List.of("", "io.millrace.shaded.")) {
            for (String name : List.of("io.netty.channel.epoll.Epoll", "io.netty.handler.ssl.OpenSsl")) {
                assertThat(Class.forName(prefix + name)
                                .getMethod("unavailabilityCause")
                                .invoke(null))
                        .isNull();
            }
        }
    }

    @Test
    void itStoresMonitorsAndBacksUpAStream() throws Exception {
        try (Millrace server = Millrace.builder().monitorPort(0).start();
                Connection client = Nats.connect(Options.builder()
                        .server(server.clientUrl())
                        .connectionTimeout(Duration.ofSeconds(30))
                        .build())) {
            client.jetStreamManagement()
                    .addStream(StreamConfiguration.builder().name("S").build());
            client.jetStream().publish("S", new byte[1000]);
            var chunks = client.subscribe("backup");
            client.request("$JS.API.STREAM.SNAPSHOT.S", "{\"deliver_subject\":\"backup\"}".getBytes(UTF_8))
                    .get();

            assertThat(chunks.nextMessage(Duration.ofSeconds(20)).getData()).isNotEmpty();
            try (InputStream page = URI.create(server.monitorUrl().orElseThrow() + "/jsz")
                    .toURL()
                    .openStream()) {
                assertThat(page.readAllBytes()).asString(UTF_8).containsPattern("\"messages\": ?1\\b");
            }
        }
    }

    @Test
    void itChecksAnNkeyOverTls() throws Exception {
        char[] password = "password".toCharArray();
        Path keys = folder.resolve("keys.p12");
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-alias",
                        "a",
                        "-dname",
                        "CN=a",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-storepass",
                        new String(password),
                        "-keystore",
                        keys.toString())
                .start();
        assertThat(keytool.waitFor()).isZero();
        KeyStore store = KeyStore.getInstance(keys.toFile(), password);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        NKey user = NKey.createUser(null);
        String config =
                "tls { cert_file: '%s', key_file: '%s', timeout: 30 }, authorization { timeout: 30, users: [{nkey: %s}] }"
                        .formatted(
                                pem("CERTIFICATE", store.getCertificate("a").getEncoded()),
                                pem("PRIVATE KEY", store.getKey("a", password).getEncoded()),
                                new String(user.getPublicKey()));

        try (Millrace server = Millrace.builder().config(config).start();
                Connection client = Nats.connect(Options.builder()
                        .server(server.clientUrl())
                        .sslContext(tls)
                        .connectionTimeout(Duration.ofSeconds(30))
                        .authHandler(Nats.staticCredentials(null, user.getSeed()))
                        .build())) {
            assertThat(server.clientUrl()).startsWith("tls://");
            assertThat(client.jetStreamManagement().getStreamNames()).isEmpty();
        }
    }

    private Path pem(String kind, byte[] bytes) throws Exception {
        String text = "-----BEGIN %s-----\n%s\n-----END %s-----\n"
                .formatted(kind, Base64.getMimeEncoder().encodeToString(bytes), kind);
        return Files.writeString(Files.createTempFile(folder, "tls", ".pem"), text);
    }

    @Test
    void theS3ClientIsNotInItAndWorksBesideIt() throws Exception {
        assertThat(filesOf("")).noneMatch(name -> name.matches(".*(millrace/s3/|awssdk|apache/hc/).*"));
        HttpServer s3 = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        s3.createContext("/", exchange -> {
            byte[] error = "<Error><Code>NoSuchBucket</Code></Error>".getBytes(UTF_8);
            exchange.sendResponseHeaders(404, error.length);
            exchange.getResponseBody().write(error);
            exchange.close();
        });
        s3.start();
        String config = "jetstream { store_dir: s, object_store { bucket: old, region: us-east-1, endpoint: '%s' } }"
                .formatted("http://127.0.0.1:" + s3.getAddress().getPort());
        try (Bucket bucket =
                BucketProvider.bucketOf(ServerOptions.parse(config, Map.of()).jetStream())) {
            assertThatThrownBy(() -> bucket.delete("k")).hasMessageContaining("the bucket does not exist");
        } finally {
            s3.stop(0);
        }
    }
}
