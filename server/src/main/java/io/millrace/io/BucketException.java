package io.millrace.io;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failure of a {@link Bucket}. Its message names the cause and the remedy, and holds no secret. */
public final class BucketException extends IOException {
    private static final long serialVersionUID = 1;

    /** What kind of failure it is. Only the last two say anything about an object. */
    public enum Fault {
        /** This server has no {@code object_store}, or lacks the module that serves one. */
        NOT_CONFIGURED,
        OUTAGE,
        THROTTLED,
        /** Credentials are missing or wrong, or lack a permission. */
        DENIED,
        MISSING_BUCKET,
        /** The service refuses the request for a reason of its own, such as the wrong region or an archived object. */
        REFUSED,
        /** The service itself says that the bucket exists, and the key does not. */
        MISSING_OBJECT,
        DAMAGED_OBJECT
    }

    private final Fault fault;

    public BucketException(Fault fault, String message) {
        this(fault, message, null);
    }

    public BucketException(Fault fault, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.fault = fault;
    }

    public Fault fault() {
        return fault;
    }
}
