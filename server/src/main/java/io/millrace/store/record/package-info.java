/** The checksummed record, which every file of the store is made of. */
@NullMarked
package io.millrace.store.record;

import org.jspecify.annotations.NullMarked;
