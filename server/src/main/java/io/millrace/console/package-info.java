/** The console at /ui: its files, and who may reach the server through it. */
@Internal
@NullMarked
package io.millrace.console;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
