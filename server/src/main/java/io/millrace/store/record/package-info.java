/** The checksummed record, which every file of the store is made of. */
@Internal
@NullMarked
package io.millrace.store.record;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
