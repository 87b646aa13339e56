package io.millrace.jetstream.model;

/** Whether a publish may be acknowledged before it is on disk. */
public enum PersistMode implements WireEnum {
    DEFAULT,
    ASYNC
}
