package io.millrace.net;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The address at which others are told to reach a listener.
 *
 * @param host without brackets
 * @param port 0 stands for the port that is bound
 */
public record Advertised(String host, int port) {
    private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[.*]|[^:]*):(-1|\\d{1,5})");

    /** Takes a host, or host:port. */
    public static Advertised parse(String address) {
        Matcher parts = HOST_AND_PORT.matcher(address);
        boolean hasPort = parts.matches();
        String host = (hasPort ? parts.group(1) : address).replace("[", "").replace("]", "");
        return new Advertised(host, hasPort ? Math.max(0, Integer.parseInt(parts.group(2))) : 0);
    }

    public int portOr(int boundPort) {
        return port != 0 ? port : boundPort;
    }
}
