/** nats-server's formats for a stream: its backup archives, and the folder in which it keeps one. */
@NullMarked
package io.millrace.jetstream.backup;

import org.jspecify.annotations.NullMarked;
