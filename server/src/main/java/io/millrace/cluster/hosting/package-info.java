/** The streams that one server of a cluster holds, kept in line with the metadata. */
@Internal
@NullMarked
package io.millrace.cluster.hosting;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
