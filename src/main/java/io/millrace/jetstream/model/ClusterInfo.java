package io.millrace.jetstream.model;

/** Where a stream lives. A single server names itself as the leader. */
public record ClusterInfo(@OmitEmpty String leader) {}
