/** The executable: flags, signals and the log. Only this package acts on the process as a whole. */
@Internal
@NullMarked
package io.millrace.cli;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
