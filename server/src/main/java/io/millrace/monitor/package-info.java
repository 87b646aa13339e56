/** Reports on a running server, and the HTTP listener that serves them. */
@Internal
@NullMarked
package io.millrace.monitor;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
