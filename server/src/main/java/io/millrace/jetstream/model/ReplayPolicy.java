package io.millrace.jetstream.model;

/** The pace at which a consumer delivers stored messages. */
public enum ReplayPolicy implements WireEnum {
    INSTANT,
    ORIGINAL
}
