package io.millrace.jetstream.model;

/** How a stream asks for its files to be compressed. */
public enum Compression implements WireEnum {
    NONE,
    S2
}
