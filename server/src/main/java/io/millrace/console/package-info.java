/** The console at /ui: its files, and who may reach the server through it. */
@NullMarked
package io.millrace.console;

import org.jspecify.annotations.NullMarked;
