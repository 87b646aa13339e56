/** How the commands that are clients of a running server connect to it and ask its API. The server never loads it. */
@NullMarked
package io.millrace.client;

import org.jspecify.annotations.NullMarked;
