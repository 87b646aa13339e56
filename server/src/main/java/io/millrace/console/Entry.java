package io.millrace.console;

import io.millrace.config.MonitorOptions;
import io.millrace.config.ServerOptions;
import io.millrace.config.TlsOptions;
import io.millrace.config.WebSocketOptions;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What keeps the console from being a wider way in than the client port. Each refusal is a sentence for the visitor.
 *
 * @param clientAddress where the client port listens
 */
record Entry(ServerOptions options, InetAddress clientAddress, boolean requiresTls, Visitor visitor) {
    /** Why no credentials would do, or null. */
    @Nullable
    String refusal() {
        if (visitor.isCrossSite()) {
            return "The request comes from another site's page. Behind a proxy, pass the Host header on unchanged.";
        } else if (asksForCertificates(options.tls())) {
            return "Clients of this server must show a certificate, and the monitoring port asks for none.";
        } else if (requiresTls && !visitor.isSecure()) {
            return "Clients of this server must use TLS, and the monitoring port is plain HTTP. Use https in place"
                    + " of http in the config.";
        } else if (!couldReach(clientAddress)) {
            return "The client port does not listen on the address at which you reached the monitoring port, or"
                    + " only for the server's own machine.";
        }
        return null;
    }

    /** Why it takes a secret to get in, even if the client port asks for none; or null. */
    @Nullable
    String guestRefusal() {
        if (!visitor.isLocal()) {
            return "Without a password, token or key, the console connects only from the server's own machine."
                    + " Open it there or through an SSH tunnel, or give the server a user.";
        } else if (!isOwnName(visitor.host())) {
            return "Without a password, token or key, the console connects only as localhost, by IP address, or by"
                    + " the monitoring port's configured name. Any other name could be another site's.";
        }
        return null;
    }

    /** Whether the websocket block asks for more than this visitor has shown. */
    boolean fallsShortOfWebSocketPort(@Nullable InetAddress address) {
        WebSocketOptions block = options.webSocket();
        return block != null
                && (asksForCertificates(block.tls())
                        || (block.tls() != null && !visitor.isSecure())
                        || block.entry().user() != null
                        || block.entry().token() != null
                        || (address != null && !couldReach(address)));
    }

    private boolean couldReach(InetAddress listener) {
        return visitor.isLocal()
                || listener.isAnyLocalAddress()
                || (!listener.isLoopbackAddress() && listener.equals(visitor.reached()));
    }

    /** Whoever controls a name can point it at loopback, and their page is then of the same origin. */
    private boolean isOwnName(String host) {
        MonitorOptions monitor = Objects.requireNonNull(options.monitor());
        return host.equals("localhost")
                || NetUtil.isValidIpV4Address(host)
                || NetUtil.isValidIpV6Address(host)
                || host.equalsIgnoreCase(monitor.host());
    }

    private static boolean asksForCertificates(@Nullable TlsOptions tls) {
        return tls != null && (tls.verify() || tls.verifyAndMap());
    }
}
