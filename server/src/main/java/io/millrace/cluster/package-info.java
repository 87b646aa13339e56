/** JetStream in a cluster: its API, and the wiring of its parts. */
@NullMarked
package io.millrace.cluster;

import org.jspecify.annotations.NullMarked;
