/** The write-ahead log that every stream shares: group commit and replay of opaque frames. */
@Internal
@NullMarked
package io.millrace.journal;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
