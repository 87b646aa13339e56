/** Replicas, kept in step by MicroRaft. No other package sees the library. */
@NullMarked
package io.millrace.cluster.raft;

import org.jspecify.annotations.NullMarked;
