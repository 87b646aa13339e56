package io.millrace.jwt;

/** What an NKey stands for, which its first letter tells. */
public enum KeyKind {
    OPERATOR('O'),
    ACCOUNT('A'),
    USER('U'),
    SERVER('N'),
    /** An X25519 key, which seals and does not sign. */
    CURVE('X');

    private final char letter;

    KeyKind(char letter) {
        this.letter = letter;
    }

    /** Whether the text is a public key of this kind, with the right checksum. */
    public boolean isKey(String text) {
        return text.length() == KeyText.PUBLIC_LENGTH && text.charAt(0) == letter && KeyText.decode(text).length > 0;
    }

    /** The five bits that are written as its letter. */
    int code() {
        return letter - 'A';
    }
}
