/**
 * The JetStream API as values: configs and their rules, requests, replies, errors and advisories. Nothing here does
 * I/O or reads a clock. Durations are nanoseconds; absent text, lists and maps are empty, never null.
 */
@Internal
@NullMarked
package io.millrace.jetstream.model;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
