/** Sends dead letters back to their origins. It is a client of a running server, and the server never loads it. */
@Internal
@NullMarked
package io.millrace.redrive;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
