/** Moves the streams of a running server to Millrace. It is a client of both, and the server never loads it. */
@NullMarked
package io.millrace.migrate;

import org.jspecify.annotations.NullMarked;
