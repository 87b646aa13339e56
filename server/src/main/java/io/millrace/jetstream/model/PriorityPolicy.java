package io.millrace.jetstream.model;

/** How a consumer chooses among waiting pull requests. */
public enum PriorityPolicy implements WireEnum {
    NONE,
    OVERFLOW,
    PINNED_CLIENT,
    PRIORITIZED
}
