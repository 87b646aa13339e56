package io.millrace.protocol;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Who is at the other end of a connection. What the client did not say in CONNECT is empty.
 *
 * @param mandate null for a client that may publish anything
 */
public record ClientIdentity(
        long id,
        String host,
        int port,
        Instant connectedAt,
        String name,
        String language,
        String version,
        @Nullable Mandate mandate) {
    public ClientIdentity(
            long id, String host, int port, Instant connectedAt, String name, String language, String version) {
        this(id, host, port, connectedAt, name, language, version, null);
    }

    public ClientIdentity with(@Nullable Mandate next) {
        return new ClientIdentity(id, host, port, connectedAt, name, language, version, next);
    }

    public void writeTo(ByteSink out) {

        out.putVarint(id)
                .putSized(host)
                .putVarint(port)
                .putVarint(connectedAt.getEpochSecond())
                .putVarint(connectedAt.getNano())
                .putSized(name)
                .putSized(language)
                .putSized(version);
    }

    public static ClientIdentity read(ByteSource in) {
        return new ClientIdentity(
                in.getVarint(),
                in.getSizedText(),
                in.getVarintAsInt(),
                Instant.ofEpochSecond(in.getVarint(), in.getVarint()),
                in.getSizedText(),
                in.getSizedText(),
                in.getSizedText(),
                new UnknownMandate());
    }
}
