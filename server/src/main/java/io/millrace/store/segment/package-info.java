/** Where messages lie: segments of blocks, their index pages, and the caches over them. */
@Internal
@NullMarked
package io.millrace.store.segment;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
