/** What the JetStream servers of a cluster know of each other, and how they call each other. */
@Internal
@NullMarked
package io.millrace.cluster.peer;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
