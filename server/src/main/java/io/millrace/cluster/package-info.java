/** JetStream in a cluster: its API, and the wiring of its parts. */
@Internal
@NullMarked
package io.millrace.cluster;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
