/** Clock, disk, shards and bytes: what a simulation replaces, and what every layer shares. */
@Internal
@NullMarked
package io.millrace.io;

import org.jspecify.annotations.NullMarked;
