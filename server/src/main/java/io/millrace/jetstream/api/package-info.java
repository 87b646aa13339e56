/** The JetStream API: the table of handlers, the catalog of streams, and the service that holds them together. */
@Internal
@NullMarked
package io.millrace.jetstream.api;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
