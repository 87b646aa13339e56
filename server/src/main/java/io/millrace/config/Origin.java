package io.millrace.config;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Where a web page is from: in lower case, and with the port that its scheme implies. */
public record Origin(String scheme, String host, int port) {
    /** Null unless it is a URL with a scheme and a host. */
    public static @Nullable Origin parse(String url) {
        try {
            URI uri = new URI(url.toLowerCase(Locale.ROOT));
            if (uri.getScheme() == null || uri.getHost() == null) {
                return null;
            }
            int usualPort = uri.getScheme().equals("https") ? 443 : 80;
            return new Origin(uri.getScheme(), uri.getHost(), uri.getPort() < 0 ? usualPort : uri.getPort());
        } catch (URISyntaxException e) {
            return null;
        }
    }
}
