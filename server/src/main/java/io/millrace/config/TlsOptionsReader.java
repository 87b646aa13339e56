package io.millrace.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The defaults and rules of a {@code tls} block, wherever it stands. */
final class TlsOptionsReader {
    private static final Duration AUTO_FALLBACK = Duration.ofMillis(50);
    private static final List<String> USUAL_SUITES = List.of(
            "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
            "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
            "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256");
    private static final String OTHER_SUITES =
            "TLS_ECDHE_(ECDSA|RSA)_WITH_AES_(128|256)_CBC_SHA|TLS_AES_128_GCM_SHA256|TLS_AES_256_GCM_SHA384"
                    + "|TLS_CHACHA20_POLY1305_SHA256";
    private static final Map<String, String> CURVES = Map.of(
            "X25519MLKEM768", "X25519MLKEM768",
            "X25519", "X25519",
            "CurveP256", "P-256",
            "CurveP384", "P-384",
            "CurveP521", "P-521");

    private final Settings block;

    TlsOptionsReader(Settings block) {
        this.block = block;
    }

    /** The block under that key, for a listener, which needs a certificate. Null if there is none. */
    static @Nullable TlsOptions forListening(Settings outer, Key key) {
        TlsOptions options = forDialling(outer, key);
        return options == null ? null : withCertificate(options, outer, key);
    }

    /** The block under that key, in which a certificate is optional. Null if there is none. */
    static @Nullable TlsOptions forDialling(Settings outer, Key key) {
        Setting given = outer.get(key);
        return given == null || given.isFalse() ? null : new TlsOptionsReader(outer.nested(Section.TLS, given)).read();
    }

    /** The client port's block, whose keys the flags can set too. Null if there is none. */
    static @Nullable TlsOptions forClients(Settings top) {
        boolean implied = top.get(Key.TLS_CERT_FILE) != null
                || top.get(Key.TLS_KEY_FILE) != null
                || top.get(Key.TLS_CA_FILE) != null
                || top.bool(Key.TLS_VERIFY, false);
        return top.bool(Key.TLS, implied) ? withCertificate(new TlsOptionsReader(top).read(), top, Key.TLS) : null;
    }

    private static TlsOptions withCertificate(TlsOptions options, Settings outer, Key key) {
        if (options.certFile() == null) {
            throw outer.conflict(key, key, "a listener with TLS needs cert_file and key_file");
        }
        return options;
    }

    static TlsOptions defaults() {
        return new TlsOptionsReader(new Settings(Map.of())).read();
    }

    TlsOptions read() {
        Path cert = block.path(Key.TLS_CERT_FILE);
        Path key = block.path(Key.TLS_KEY_FILE);
        if ((cert == null) != (key == null)) {
            throw block.conflict(
                    Key.TLS_CERT_FILE,
                    Key.TLS_KEY_FILE,
                    "missing '" + (key == null ? "key_file" : "cert_file") + "' in TLS configuration");
        }
        boolean map = block.bool(Key.TLS_VERIFY_AND_MAP, false);
        Duration fallbackDelay = fallbackDelay();
        return new TlsOptions(
                cert,
                key,
                block.path(Key.TLS_CA_FILE),
                map || block.bool(Key.TLS_VERIFY, false),
                map,
                block.bool(Key.TLS_INSECURE, false),
                block.duration(Key.TLS_TIMEOUT, Duration.ofSeconds(2)),
                !fallbackDelay.isZero() || block.bool(Key.TLS_HANDSHAKE_FIRST, false),
                fallbackDelay,
                onlyTls13(),
                list(Key.TLS_CIPHER_SUITES).isEmpty()
                        ? USUAL_SUITES
                        : list(Key.TLS_CIPHER_SUITES).stream()
                                .map(TlsOptionsReader::suite)
                                .toList(),
                list(Key.TLS_CURVES).stream().map(TlsOptionsReader::curve).toList());
    }

    private Duration fallbackDelay() {
        Setting first = block.get(Key.TLS_HANDSHAKE_FIRST);
        String text = first == null ? "" : first.text().toLowerCase(Locale.ROOT);
        if (first != null && text.matches("[0-9.].*")) {
            Duration delay = first.duration();
            if (delay.isZero()) {
                throw first.mustBe("true, false, auto or a duration above zero");
            }
            return delay;
        }
        return text.equals("auto") || text.equals("auto_fallback") ? AUTO_FALLBACK : Duration.ZERO;
    }

    private boolean onlyTls13() {
        Setting version = block.nonEmpty(Key.TLS_MIN_VERSION);
        if (version != null && !version.text().matches("1\\.[23]")) {
            throw version.mustBe("\"1.2\" or \"1.3\"");
        }
        return version != null && version.text().equals("1.3");
    }

    private List<Setting> list(Key key) {
        Setting given = block.get(key);
        if (given != null && given.items().isEmpty()) {
            throw given.mustBe("a list that is not empty");
        }
        return given == null ? List.of() : given.items();
    }

    private static String suite(Setting given) {
        String name = given.text().endsWith("_POLY1305") ? given.text() + "_SHA256" : given.text();
        if (!USUAL_SUITES.contains(name) && !name.matches(OTHER_SUITES)) {
            throw given.mustBe("a cipher suite that is still held to be secure, such as " + USUAL_SUITES.get(0));
        }
        return name;
    }

    private static String curve(Setting given) {
        String name = CURVES.get(given.text());
        if (name == null) {
            throw given.mustBe("X25519MLKEM768, X25519, CurveP256, CurveP384 or CurveP521");
        }
        return name;
    }
}
