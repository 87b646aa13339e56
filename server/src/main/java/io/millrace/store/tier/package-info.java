/** Messages in a bucket: the format of its objects, which of them a stream has, and the way to read them. */
@Internal
@NullMarked
package io.millrace.store.tier;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
