/** The executable: flags, signals and the log. Only this package acts on the process as a whole. */
@NullMarked
package io.millrace.cli;

import org.jspecify.annotations.NullMarked;
