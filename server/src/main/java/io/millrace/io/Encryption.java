package io.millrace.io;

/** Hides the content of files without changing its length or layout, so that damage stays as small as it was. */
public interface Encryption {
    Keystream PLAIN = (position, array, from, length) -> {};
    Encryption NONE = (high, low) -> PLAIN;

    /** The keystream for a random 128-bit nonce. No position under one nonce may ever be given different bytes. */
    Keystream keystream(long high, long low);

    /** Used by one thread at a time. */
    interface Keystream {
        /** Encrypts or decrypts, in place, bytes that stand at {@code position} in their file. */
        void apply(long position, byte[] array, int from, int length);
    }
}
