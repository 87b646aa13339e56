package io.millrace.io;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** AES-256-CTR or ChaCha20, under a key that HMAC-SHA256 derives from the data key for each nonce. */
public final class StreamCiphers implements Encryption {
    private static final int AES_BLOCK_BYTES = 16;
    private static final int CHACHA_BLOCK_BYTES = 64;
    private static final int CHACHA_NONCE_BYTES = 12;
    /** The JIT only swaps in the processor's cipher instructions for calls that return often. */
    private static final int BYTES_PER_CALL = 16 * 1024;

    private final boolean aes;
    private final SecretKeySpec dataKey;

    public StreamCiphers(boolean aes, byte[] dataKey) {
        this.aes = aes;
        this.dataKey = new SecretKeySpec(dataKey, "HmacSHA256");
    }

    @Override
    public Keystream keystream(long high, long low) {
        SecretKeySpec key = derive(high, low);
        return (position, array, from, length) -> {
            try {
                apply(key, position, array, from, length);
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        };
    }

    private SecretKeySpec derive(long high, long low) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(dataKey);
            byte[] nonce =
                    new ByteSink(2 * Long.BYTES).putLong(high).putLong(low).toBytes();
            return new SecretKeySpec(mac.doFinal(nonce), aes ? "AES" : "ChaCha20");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private void apply(SecretKeySpec key, long position, byte[] array, int from, int length)
            throws GeneralSecurityException {
        int blockBytes = aes ? AES_BLOCK_BYTES : CHACHA_BLOCK_BYTES;
        long block = position / blockBytes;
        Cipher cipher = Cipher.getInstance(aes ? "AES/CTR/NoPadding" : "ChaCha20");
        cipher.init(
                Cipher.ENCRYPT_MODE,
                key,
                aes
                        ? new IvParameterSpec(ByteBuffer.allocate(AES_BLOCK_BYTES)
                                .putLong(Long.BYTES, block)
                                .array())
                        : new ChaCha20ParameterSpec(new byte[CHACHA_NONCE_BYTES], (int) block));
        cipher.update(new byte[(int) (position % blockBytes)]);
        for (int done = 0; done < length; done += BYTES_PER_CALL) {
            cipher.update(array, from + done, Math.min(BYTES_PER_CALL, length - done), array, from + done);
        }
    }
}
