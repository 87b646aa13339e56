/** Clock, disk, shards and bytes: what a simulation replaces, and what every layer shares. */
@NullMarked
package io.millrace.io;

import org.jspecify.annotations.NullMarked;
