package io.millrace.store;

/** The store cannot be opened. The message says why, and what to do, in one line. */
public final class StoreException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public StoreException(String message) {
        super(message);
    }
}
