/** Wires the layers into a server, for the executable and for applications that embed one. */
@NullMarked
package io.millrace;

import org.jspecify.annotations.NullMarked;
