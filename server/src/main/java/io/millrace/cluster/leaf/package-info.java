/** Leaf nodes: connections that join one account to an account of another server, in nats-server's protocol. */
@NullMarked
package io.millrace.cluster.leaf;

import org.jspecify.annotations.NullMarked;
