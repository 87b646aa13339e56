package io.millrace.jetstream.model;

/** A mapping of subjects. An empty {@code src} matches all, and an empty {@code dest} changes nothing. */
public record TransformConfig(String src, String dest) {}
