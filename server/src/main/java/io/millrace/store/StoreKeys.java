package io.millrace.store;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Encryption;
import io.millrace.io.Slice;
import io.millrace.io.StreamCiphers;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.function.LongSupplier;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An encrypted store has one random data key, kept sealed under the user's key. So a wrong key is known at once, and
 * changing the key rewrites two small files.
 */
final class StoreKeys {
    private static final Logger LOG = LoggerFactory.getLogger(StoreKeys.class);
    private static final int KEY_BYTES = 32;
    private static final int SALT_BYTES = 16;
    private static final int TAG_BITS = 128;
    private static final int IV_BYTES = 12;

    private StoreKeys() {}

    static Encryption open(StoreLayout layout, StoreSettings settings, boolean knownToBeEncrypted, Findings findings)
            throws IOException {
        TwinFiles files = new TwinFiles(layout.disk(), layout.root(), "key");
        JetStreamOptions.Encryption wanted = settings.options().encryption();
        files.sync();
        List<Slice> copies = files.read();
        boolean isNew = !Manifest.filesIn(layout).exists()
                && layout.streamFolders().isEmpty()
                && layout.disk().list(layout.journal()).isEmpty();
        String store = "The store in " + layout.root();
        if (copies.isEmpty() && !isNew && (knownToBeEncrypted || files.exists())) {
            throw new StoreException(store + " is encrypted, and both key-a and key-b are damaged or missing."
                    + " Nothing was changed; put either back from a backup.");
        }
        if (wanted == null) {
            if (!copies.isEmpty()) {
                throw new StoreException(
                        store + " is encrypted. Nothing was changed; set its key in jetstream { key }.");
            }
            return Encryption.NONE;
        }
        if (copies.isEmpty() && !isNew) {
            throw new StoreException(
                    store + " is not encrypted. Nothing was changed; to encrypt it, back its streams up"
                            + " and restore them into a new store folder with the key set.");
        }
        if (copies.size() == 1) {
            findings.mendable("", "one of key-a and key-b in " + layout.root() + " is damaged or missing");
        }
        try {
            return copies.isEmpty() ? create(files, wanted, settings) : unseal(files, wanted, settings);
        } catch (GeneralSecurityException e) {
            throw new StoreException(store + " needs a cipher that this Java lacks: " + e.getMessage());
        }
    }

    private static Encryption create(TwinFiles files, JetStreamOptions.Encryption wanted, StoreSettings settings)
            throws IOException, GeneralSecurityException {
        boolean aes = wanted.cipher() == JetStreamOptions.Cipher.AES;
        byte[] dataKey = randomBytes(KEY_BYTES, settings.random());
        seal(files, aes, dataKey, wanted.key(), settings);
        return new StreamCiphers(aes, dataKey);
    }

    private static Encryption unseal(TwinFiles files, JetStreamOptions.Encryption wanted, StoreSettings settings)
            throws IOException, GeneralSecurityException {
        List<Slice> copies = files.read();
        List<String> keys =
                wanted.previousKey() == null ? List.of(wanted.key()) : List.of(wanted.key(), wanted.previousKey());
        for (String key : keys) {
            for (Slice copy : copies) {
                ByteSource in = new ByteSource(copy);
                boolean aes = in.getByte() != 0;
                byte[] dataKey = decrypt(key, in.getVarintAsInt(), in.getSizedBytes(), in.getSizedBytes());
                if (dataKey == null) {
                    continue;
                }
                if (!key.equals(wanted.key())
                        || copies.size() < 2
                        || !copies.get(0).contentEquals(copies.get(1))) {
                    try {
                        seal(files, aes, dataKey, wanted.key(), settings);
                        LOG.info("Both copies of the store's data key are now sealed under `key`");
                    } catch (IOException e) {
                        LOG.warn("Keep prev_key for now; the data key cannot be sealed anew: {}", Blocking.describe(e));
                    }
                }
                if (aes != (wanted.cipher() == JetStreamOptions.Cipher.AES)) {
                    LOG.warn("The store keeps the cipher that it was created with: {}", aes ? "aes" : "chacha");
                }
                return new StreamCiphers(aes, dataKey);
            }
        }
        throw new StoreException("The key in jetstream { key } is not that of the store in " + files.folder()
                + ". Nothing was changed; to change keys, give the old one as prev_key.");
    }

    private static void seal(TwinFiles files, boolean aes, byte[] dataKey, String key, StoreSettings settings)
            throws IOException, GeneralSecurityException {
        byte[] salt = randomBytes(SALT_BYTES, settings.random());
        int rounds = settings.sizes().keyStretchingRounds();
        byte[] sealed = cipher(Cipher.ENCRYPT_MODE, key, rounds, salt).doFinal(dataKey);
        files.write(new ByteSink(128)
                .putByte(aes ? 1 : 0)
                .putVarint(rounds)
                .putSized(salt)
                .putSized(sealed));
    }

    private static byte @Nullable [] decrypt(String key, int rounds, byte[] salt, byte[] sealed)
            throws GeneralSecurityException {
        try {
            return cipher(Cipher.DECRYPT_MODE, key, rounds, salt).doFinal(sealed);
        } catch (AEADBadTagException wrongKey) {
            return null;
        }
    }

    /** The salt is new for each sealing, and so is the derived key: a fixed IV is safe. */
    private static Cipher cipher(int mode, String key, int rounds, byte[] salt) throws GeneralSecurityException {
        byte[] derived = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                .generateSecret(new PBEKeySpec(key.toCharArray(), salt, rounds, KEY_BYTES * Byte.SIZE))
                .getEncoded();
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, new SecretKeySpec(derived, "AES"), new GCMParameterSpec(TAG_BITS, new byte[IV_BYTES]));
        return cipher;
    }

    private static byte[] randomBytes(int count, LongSupplier random) {
        ByteSink bytes = new ByteSink(count);
        while (bytes.size() < count) {
            bytes.putLong(random.getAsLong());
        }
        return bytes.toBytes();
    }
}
