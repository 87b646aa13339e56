/** What a mirror or a stream with sources says to its origins, and remembers of them. Nothing here sends or waits. */
@Internal
@NullMarked
package io.millrace.jetstream.stream.origin;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
