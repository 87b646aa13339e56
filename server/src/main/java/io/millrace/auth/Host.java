package io.millrace.auth;

import io.millrace.io.Shard;
import io.millrace.jwt.Signer;
import java.time.Instant;
import java.util.List;

/**
 * This server, as it appears to callout services and in answers about JWTs.
 *
 * @param key its public half is the server's id
 * @param cluster empty if it stands alone
 * @param shard where those messages are sent and received
 */
public record Host(
        Signer key,
        String name,
        String address,
        String version,
        String cluster,
        List<String> tags,
        boolean jetStream,
        Shard shard) {

    public String id() {
        return key.publicKey();
    }

    /** Any thread may ask. */
    public Instant now() {
        return Instant.ofEpochSecond(0, shard.clock().epochNanos());
    }
}
