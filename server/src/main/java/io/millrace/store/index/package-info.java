/** In-memory structures that find messages: the live sequences and the subjects. */
@NullMarked
package io.millrace.store.index;

import org.jspecify.annotations.NullMarked;
