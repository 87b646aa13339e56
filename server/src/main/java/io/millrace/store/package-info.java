/** Segments, indexes, checkpoints and recovery: everything that keeps a stream's state on disk. */
@NullMarked
package io.millrace.store;

import org.jspecify.annotations.NullMarked;
