/** Event loops, the client listener and its connections. */
@NullMarked
package io.millrace.net;

import org.jspecify.annotations.NullMarked;
