/** The mesh of connections between the servers of a cluster: routes for messages, and links for consensus. */
@NullMarked
package io.millrace.cluster.route;

import org.jspecify.annotations.NullMarked;
