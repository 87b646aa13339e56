/** A stream and its consumers: one single-threaded state machine, and the delivery around it. No sockets or threads. */
@Internal
@NullMarked
package io.millrace.jetstream.stream;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
