/** The JetStream API: the table of handlers, the catalog of streams, and the service that holds them together. */
@NullMarked
package io.millrace.jetstream.api;

import org.jspecify.annotations.NullMarked;
