package io.millrace.jetstream.model;

/** Which message gives way when a stream is full. */
public enum DiscardPolicy implements WireEnum {
    OLD,
    NEW
}
