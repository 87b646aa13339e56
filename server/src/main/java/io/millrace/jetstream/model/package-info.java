/**
 * The JetStream API as values: configs and their rules, requests, replies, errors and advisories. Nothing here does
 * I/O or reads a clock. Durations are nanoseconds; absent text, lists and maps are empty, never null.
 */
@NullMarked
package io.millrace.jetstream.model;

import org.jspecify.annotations.NullMarked;
