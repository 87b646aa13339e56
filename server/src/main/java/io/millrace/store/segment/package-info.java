/** Where messages lie: segments of blocks, their index pages, and the caches over them. */
@NullMarked
package io.millrace.store.segment;

import org.jspecify.annotations.NullMarked;
