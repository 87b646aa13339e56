/** The cluster's metadata: which streams exist, and which servers hold them. */
@Internal
@NullMarked
package io.millrace.cluster.meta;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
