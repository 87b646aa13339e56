/** Segments, indexes, checkpoints and recovery: everything that keeps a stream's state on disk. */
@Internal
@NullMarked
package io.millrace.store;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
