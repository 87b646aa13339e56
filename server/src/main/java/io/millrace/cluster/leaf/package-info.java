/** Leaf nodes: connections that join one account to an account of another server, in nats-server's protocol. */
@Internal
@NullMarked
package io.millrace.cluster.leaf;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
