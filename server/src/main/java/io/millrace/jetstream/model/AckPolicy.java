package io.millrace.jetstream.model;

/** How the messages of a consumer are acknowledged. */
public enum AckPolicy implements WireEnum {
    NONE,
    ALL,
    EXPLICIT,
    FLOW_CONTROL
}
