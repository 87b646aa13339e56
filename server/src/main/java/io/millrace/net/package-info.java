/** Event loops, the client listener and its connections. */
@Internal
@NullMarked
package io.millrace.net;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
