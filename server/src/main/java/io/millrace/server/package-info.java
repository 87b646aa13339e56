/** Puts the parts together into a running server, or into a store that is opened offline. */
@Internal
@NullMarked
package io.millrace.server;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
