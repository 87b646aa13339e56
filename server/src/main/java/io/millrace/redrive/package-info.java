/** Sends dead letters back to their origins. It is a client of a running server, and the server never loads it. */
@NullMarked
package io.millrace.redrive;

import org.jspecify.annotations.NullMarked;
