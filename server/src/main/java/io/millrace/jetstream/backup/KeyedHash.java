package io.millrace.jetstream.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.appmattus.crypto.Algorithm;
import com.appmattus.crypto.Digest;
import io.millrace.io.Bytes;
import io.millrace.io.Sha256;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** nats-server's checksum: HighwayHash-64, keyed with the SHA-256 of a name. */
final class KeyedHash {
    static final int BYTES = Long.BYTES;

    private final Digest<?> digest;

    KeyedHash(String name) {
        long[] key = new long[4];
        ByteBuffer.wrap(Sha256.newDigest().digest(name.getBytes(UTF_8)))
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer()
                .get(key);
        this.digest = new Algorithm.HighwayHash64(key).createDigest();
    }

    KeyedHash add(byte[] bytes, int from, int length) {
        digest.update(bytes, from, length);
        return this;
    }

    /** Whether what was added since the last call has the checksum that lies there. */
    boolean matches(byte[] bytes, int at) {
        boolean matches = ByteBuffer.wrap(digest.digest()).getLong() == Bytes.getLong(bytes, at);
        digest.reset();
        return matches;
    }
}
