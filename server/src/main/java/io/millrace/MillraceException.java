package io.millrace;

/** A server could not start. The message says which setting, port or folder is at fault, and holds no secret. */
public final class MillraceException extends RuntimeException {
    private static final long serialVersionUID = 1;

    MillraceException(String message, Throwable cause) {
        super(message, cause);
    }
}
