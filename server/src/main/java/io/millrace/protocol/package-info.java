/** The client wire protocol: parser, encoder and message headers. */
@Internal
@NullMarked
package io.millrace.protocol;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
