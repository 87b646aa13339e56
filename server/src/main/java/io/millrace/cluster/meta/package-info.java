/** The cluster's metadata: which streams exist, and which servers hold them. */
@NullMarked
package io.millrace.cluster.meta;

import org.jspecify.annotations.NullMarked;
