/** The streams that one server of a cluster holds, kept in line with the metadata. */
@NullMarked
package io.millrace.cluster.hosting;

import org.jspecify.annotations.NullMarked;
