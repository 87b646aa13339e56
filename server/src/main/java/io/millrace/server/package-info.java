/** Puts the parts together into a running server, or into a store that is opened offline. */
@NullMarked
package io.millrace.server;

import org.jspecify.annotations.NullMarked;
