/** What the JetStream servers of a cluster know of each other, and how they call each other. */
@NullMarked
package io.millrace.cluster.peer;

import org.jspecify.annotations.NullMarked;
