/** Replicas, kept in step by MicroRaft. No other package sees the library. */
@Internal
@NullMarked
package io.millrace.cluster.raft;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
