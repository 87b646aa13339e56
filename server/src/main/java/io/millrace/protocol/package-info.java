/** The client wire protocol: parser, encoder and message headers. */
@NullMarked
package io.millrace.protocol;

import org.jspecify.annotations.NullMarked;
