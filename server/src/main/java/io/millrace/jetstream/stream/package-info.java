/** A stream and its consumers: one single-threaded state machine, and the delivery around it. No sockets or threads. */
@NullMarked
package io.millrace.jetstream.stream;

import org.jspecify.annotations.NullMarked;
