/** Reports on a running server, and the HTTP listener that serves them. */
@NullMarked
package io.millrace.monitor;

import org.jspecify.annotations.NullMarked;
