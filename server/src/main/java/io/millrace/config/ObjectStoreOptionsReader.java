package io.millrace.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.Node.Scalar;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The rules of jetstream's object_store block. */
final class ObjectStoreOptionsReader {
    /** S3 allows a key 1,024 bytes, and the rest is the store's. */
    private static final int MAX_PREFIX_BYTES = 512;

    private static final List<String> ENDPOINT_VARIABLES = List.of("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");

    private final Settings jetStream;

    ObjectStoreOptionsReader(Settings jetStream) {
        this.jetStream = jetStream;
    }

    @Nullable
    ObjectStoreOptions read() {
        Setting block = jetStream.get(Key.OBJECT_STORE);
        if (block == null || block.isFalse()) {
            return null;
        }
        Settings settings = jetStream.nested(Section.OBJECT_STORE, block);
        Setting bucket = settings.nonEmpty(Key.BUCKET);
        if (bucket == null) {
            throw block.mustBe("given a bucket");
        } else if (!bucket.text().matches("[A-Za-z0-9][A-Za-z0-9._-]{0,254}")) {
            throw bucket.mustBe("a name of letters, digits, '.', '-' and '_', without s3:// or a folder");
        }
        Setting region = settings.nonEmpty(Key.BUCKET_REGION);
        if (region != null && !region.text().matches("[A-Za-z0-9-]{1,63}")) {
            throw region.mustBe("a name such as eu-west-1");
        }
        Setting prefix = settings.nonEmpty(Key.BUCKET_PREFIX);
        Setting endpoint = givenEndpoint(settings);
        return new ObjectStoreOptions(
                bucket.text(),
                prefix == null ? "" : folder(prefix),
                endpoint == null ? null : url(endpoint),
                settings.text(Key.BUCKET_REGION));
    }

    /** The S3 client would obey these variables anyway, and the server must know where its objects go. */
    private static @Nullable Setting givenEndpoint(Settings settings) {
        Setting endpoint = settings.nonEmpty(Key.BUCKET_ENDPOINT);
        for (String variable : ENDPOINT_VARIABLES) {
            String value = settings.environmentVariable(variable);
            if (endpoint == null && !value.isEmpty()) {
                endpoint = new Setting(variable, new Scalar(value, false), Position.of("environment"));
            }
        }
        return endpoint;
    }

    private static String folder(Setting prefix) {
        if (prefix.text().getBytes(UTF_8).length > MAX_PREFIX_BYTES) {
            throw prefix.mustBe("at most " + MAX_PREFIX_BYTES + " bytes long");
        }
        String path = prefix.text().replaceAll("^/+|/+$", "");
        if (path.isEmpty()) {
            return "";
        }
        // Proxies and services that keep objects as files rewrite these.
        for (String part : path.split("/", -1)) {
            if (part.matches("\\.{0,2}") || !part.matches("[^\\\\\\p{Cc}]+")) {
                throw prefix.mustBe("a folder such as nats/prod, without '//', '.', '..', '\\' or control characters");
            }
        }
        return path + "/";
    }

    /** One service has one spelling, as far as case, the default port and a last slash go. */
    private static URI url(Setting endpoint) {
        if (endpoint.text().contains("@")) {
            throw endpoint.mustBe("a URL without credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
        }
        String expectation = "a URL such as https://s3.example.com or http://127.0.0.1:9000, without a query";
        try {
            URI url = new URI(endpoint.text());
            String scheme = String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT);
            if (!scheme.matches("https?")
                    || url.getHost() == null
                    || url.getPort() == 0
                    || url.getPort() > Settings.MAX_PORT
                    || url.getRawQuery() != null
                    || url.getRawFragment() != null) {
                throw endpoint.mustBe(expectation);
            }
            int port = url.getPort() == (scheme.equals("http") ? 80 : 443) ? -1 : url.getPort();
            String path = url.getPath().replaceAll("/+$", "");
            return new URI(scheme, null, url.getHost().toLowerCase(Locale.ROOT), port, path, null, null);
        } catch (URISyntaxException e) {
            throw endpoint.mustBe(expectation);
        }
    }
}
