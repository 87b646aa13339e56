/** The mesh of connections between the servers of a cluster: routes for messages, and links for consensus. */
@Internal
@NullMarked
package io.millrace.cluster.route;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
