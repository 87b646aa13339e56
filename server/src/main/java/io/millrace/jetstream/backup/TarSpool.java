package io.millrace.jetstream.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.millrace.jetstream.model.Json;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/**
 * The files of a tar, kept end to end in one temporary file. No name in the tar becomes a path. The file is unlinked as
 * it is opened, so that a crash leaves nothing, and encrypted with a passing key, since the store may be encrypted.
 */
final class TarSpool implements StreamFiles, Closeable {
    private static final int RECORD_BYTES = 512;
    /** The library holds an entry's long name and extended headers in memory, whatever size they claim. */
    private static final int MAX_HEADER_BYTES = 32 * 1024;

    private static final int MAX_ENTRIES = Input.MAX_ITEM_BYTES / 256;
    private static final int KEY_BYTES = 16;
    /** Where nats-server says why it could not finish a backup. */
    private static final String ERRORS = "errors.txt";

    private final Map<String, Long> sizes = new HashMap<>();
    private final Map<String, Long> offsets = new HashMap<>();
    private final byte[] key = new byte[KEY_BYTES];
    private final byte[] buffer = new byte[64 * 1024];
    private final FileChannel file;
    private final long limit;
    private long total;

    TarSpool(Path folder, long limit) throws IOException {
        new SecureRandom().nextBytes(key);
        this.limit = Math.min(limit, Files.getFileStore(folder).getUsableSpace() / 2);
        this.file = FileChannel.open(
                folder.resolve("restore-" + UUID.randomUUID()), CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
    }

    void fill(InputStream plain) throws IOException {
        Rationed rationed = new Rationed(plain);
        TarArchiveInputStream tar = new TarArchiveInputStream(rationed, RECORD_BYTES, UTF_8.name());
        for (int entries = 0; entries < MAX_ENTRIES; entries++) {
            rationed.allowance = MAX_HEADER_BYTES;
            TarArchiveEntry entry = tar.getNextEntry();
            if (entry == null) {
                return;
            }
            if (entry.getSize() > limit - total) {
                throw new IOException("the archive is larger than the storage that is available");
            }
            total += entry.getSize();
            rationed.allowance = entry.getSize();
            take(entry, tar);
        }
        throw new IOException("the archive has more than " + MAX_ENTRIES + " files");
    }

    private void take(TarArchiveEntry entry, InputStream content) throws IOException {
        String name = entry.getName().startsWith("./") ? entry.getName().substring(2) : entry.getName();
        boolean escapes = name.startsWith("/") || ("/" + name + "/").contains("/../");
        if (escapes || entry.isLink() || entry.isSymbolicLink() || entry.isSparse() || has(name)) {
            throw new IOException("the archive has an entry that no backup has: " + Json.quote(name));
        }
        if (name.equals(ERRORS)) {
            throw new IOException("the backup had failed: " + new String(content.readNBytes(RECORD_BYTES), UTF_8));
        }
        if (!KNOWN.matcher(name).matches()) {
            content.transferTo(OutputStream.nullOutputStream());
            return;
        }
        long offset = file.position();
        Cipher cipher = cipherAt(offset);
        OutputStream out = Channels.newOutputStream(file);
        for (int count = content.read(buffer); count > 0; count = content.read(buffer)) {
            out.write(cipher.update(buffer, 0, count));
        }
        offsets.put(name, offset);
        sizes.put(name, file.position() - offset);
    }

    @Override
    public Map<String, Long> sizes() {
        return sizes;
    }

    /** Only one may be open at a time. */
    @Override
    public InputStream open(String name) throws IOException {
        long offset = Objects.requireNonNull(offsets.get(name));
        Cipher cipher = cipherAt(offset);
        file.position(offset);
        return new InputStream() {
            private long left = Objects.requireNonNull(sizes.get(name));

            @Override
            public int read() throws IOException {
                byte[] one = readNBytes(1);
                return one.length == 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] into, int at, int length) throws IOException {
                int count = left == 0 ? -1 : file.read(ByteBuffer.wrap(into, at, (int) Math.min(length, left)));
                if (count > 0) {
                    left -= count;
                    System.arraycopy(cipher.update(into, at, count), 0, into, at, count);
                }
                return length == 0 ? 0 : count;
            }
        };
    }

    /** In counter mode, encrypting twice decrypts. */
    private Cipher cipherAt(long offset) {
        try {
            Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
            byte[] counter = ByteBuffer.allocate(KEY_BYTES).putLong(offset).array();
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "AES"), new IvParameterSpec(counter));
            return cipher;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    /** Bounds what the library reads, and fails where it would take a cut for the end of the tar. */
    private static final class Rationed extends InputStream {
        private final InputStream in;
        long allowance;

        Rationed(InputStream in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            return readNBytes(1)[0] & 0xff;
        }

        @Override
        public int read(byte[] into, int at, int length) throws IOException {
            int count = in.read(into, at, length);
            if (count < 0) {
                throw Input.truncated();
            }
            allowance -= count;
            if (allowance < 0) {
                throw new IOException("the archive has an oversized tar header");
            }
            return count;
        }
    }
}
