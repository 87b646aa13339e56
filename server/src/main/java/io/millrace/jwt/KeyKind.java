package io.millrace.jwt;

import java.security.SecureRandom;

/** What an NKey stands for, which its first letter tells. */
public enum KeyKind {
    OPERATOR('O'),
    ACCOUNT('A'),
    USER('U'),
    SERVER('N'),
    /** An X25519 key, which seals and does not sign. */
    CURVE('X');

    private static final SecureRandom RANDOM = new SecureRandom();

    private final char letter;

    KeyKind(char letter) {
        this.letter = letter;
    }

    /** Whether the text is a public key of this kind, with the right checksum. */
    public boolean isKey(String text) {
        return text.length() == KeyText.PUBLIC_LENGTH && text.charAt(0) == letter && KeyText.decode(text).length > 0;
    }

    /** A public key of which nobody has the secret half. */
    public String randomKey() {
        byte[] key = new byte[KeyText.KEY_BYTES];
        RANDOM.nextBytes(key);
        return KeyText.ofPublic(this, key);
    }

    /** The five bits that are written as its letter. */
    int code() {
        return letter - 'A';
    }
}
