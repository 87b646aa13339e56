package io.millrace.jwt;

/** A JWT is malformed, forged or not to be trusted. The message does not show it. */
public final class InvalidJwt extends RuntimeException {
    private static final long serialVersionUID = 1;

    public InvalidJwt(String reason) {
        super(reason, null, false, false);
    }
}
