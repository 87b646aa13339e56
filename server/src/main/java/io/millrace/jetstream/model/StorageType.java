package io.millrace.jetstream.model;

/** Where a stream keeps its messages. */
public enum StorageType implements WireEnum {
    FILE,
    MEMORY
}
