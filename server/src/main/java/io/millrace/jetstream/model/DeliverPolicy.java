package io.millrace.jetstream.model;

/** Where in its stream a consumer starts. */
public enum DeliverPolicy implements WireEnum {
    ALL,
    LAST,
    NEW,
    BY_START_SEQUENCE,
    BY_START_TIME,
    LAST_PER_SUBJECT
}
