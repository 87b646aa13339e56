/** nats-server's formats for a stream: its backup archives, and the folder in which it keeps one. */
@Internal
@NullMarked
package io.millrace.jetstream.backup;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
