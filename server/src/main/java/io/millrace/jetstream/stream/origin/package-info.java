/** What a mirror or a stream with sources says to its origins, and remembers of them. Nothing here sends or waits. */
@NullMarked
package io.millrace.jetstream.stream.origin;

import org.jspecify.annotations.NullMarked;
