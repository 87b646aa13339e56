/** How the commands that are clients of a running server connect to it and ask its API. The server never loads it. */
@Internal
@NullMarked
package io.millrace.client;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
