/** In-memory structures that find messages: the live sequences and the subjects. */
@Internal
@NullMarked
package io.millrace.store.index;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
