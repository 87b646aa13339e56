/** Moves the streams of a running server to Millrace. It is a client of both, and the server never loads it. */
@Internal
@NullMarked
package io.millrace.migrate;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
