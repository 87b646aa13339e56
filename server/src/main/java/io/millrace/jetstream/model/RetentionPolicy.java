package io.millrace.jetstream.model;

/** What, besides the limits, makes a stream drop a message. */
public enum RetentionPolicy implements WireEnum {
    LIMITS,
    INTEREST,
    WORKQUEUE
}
