package io.millrace.auth;

import io.millrace.protocol.Violation;
import org.jspecify.annotations.Nullable;

/** A connection may not come in, or not stay. The message is for the log, and holds no secret. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final @Nullable Violation told;

    public Refusal(String reason) {
        this(Violation.NOT_AUTHORIZED, reason);
    }

    /** With {@code told} null, the connection is closed without a word. */
    public Refusal(@Nullable Violation told, String reason) {
        super(reason, null, false, false);
        this.told = told;
    }

    /** One who is not in yet is not told why. */
    public Refusal atTheDoor() {
        return new Refusal(String.valueOf(getMessage()));
    }

    public @Nullable Violation told() {
        return told;
    }
}
