/** The write-ahead log that every stream shares: group commit and replay of opaque frames. */
@NullMarked
package io.millrace.journal;

import org.jspecify.annotations.NullMarked;
