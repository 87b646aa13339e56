package io.millrace.net;

import io.millrace.config.ClientOptions;
import io.millrace.io.Slice;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Message;
import io.netty.util.NetUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Log lines about one connection. Whatever the client wrote must go through {@link #quote}. */
final class ClientLog {
    static final String IN = "<<-";
    static final String OUT = "->>";

    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

    private final ClientIdentity client;
    private ClientOptions.Trace trace;
    private boolean isSystem;
    private boolean tracing;

    ClientLog(ClientIdentity client, ClientOptions.Trace trace) {
        this.client = client;
        this.trace = trace;
        joined(false);
    }

    /** The system account's traffic is traced only on request. */
    void joined(boolean systemAccount) {
        isSystem = systemAccount;
        reload(trace);
    }

    void reload(ClientOptions.Trace next) {
        trace = next;
        tracing = next.enabled() && LOG.isTraceEnabled() && (next.verbose() || !isSystem);
    }

    /** In double quotes, with escapes for all that could end the quotes or the line. */
    static String quote(Slice text) {
        return '"' + escape(text.toString()) + '"';
    }

    /** Ask before building the text for a trace. */
    boolean isTracing() {
        return tracing;
    }

    void log(Level level, String text) {
        if (LOG.isEnabledForLevel(level)) {
            LOG.atLevel(level).log("{} - {}", prefix(), text);
        }
    }

    void internalError(Throwable cause) {
        LOG.error("{} - Internal error", prefix(), cause);
    }

    /** Escapes the line itself. */
    void trace(String direction, String line) {
        if (tracing) {
            LOG.trace("{} - {} [{}]", prefix(), direction, escape(line.strip()).replace("\\\"", "\""));
        }
    }

    /** {@code opening} is the verb and the arguments that come before the reply subject. */
    void traceMessage(String direction, String opening, Message message, boolean withHeaders) {
        String reply = message.reply().isEmpty() ? "" : message.reply() + " ";
        String sizes = withHeaders
                ? message.headers().length() + " " + message.size()
                : Integer.toString(message.payload().length());
        trace(direction, (withHeaders ? "H" : "") + opening + " " + reply + sizes);
        if (direction.equals(IN) && (withHeaders || !trace.headersOnly())) {
            String content = message.headers()
                    + (trace.headersOnly() ? "" : message.payload().toString());
            int most = trace.maxMessageLength();
            String shown = most > 0 && content.length() > most ? content.substring(0, most) + "..." : content;
            LOG.trace("{} - {} MSG_PAYLOAD: [\"{}\"]", prefix(), direction, escape(shown));
        }
    }

    private String prefix() {
        return NetUtil.toSocketAddressString(client.host(), client.port()) + " - cid:" + client.id();
    }

    private static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            switch (next) {
                case '"', '\\' -> escaped.append('\\').append(next);
                case '\r' -> escaped.append("\\r");
                case '\n' -> escaped.append("\\n");
                case '\t' -> escaped.append("\\t");
                default -> {
                    if (Character.isISOControl(next)) {
                        escaped.append(next < 0x10 ? "\\x0" : "\\x").append(Integer.toHexString(next));
                    } else {
                        escaped.append(next);
                    }
                }
            }
        }
        return escaped.toString();
    }
}
