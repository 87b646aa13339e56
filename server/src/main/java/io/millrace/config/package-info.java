/** The config grammar, and the typed options that a config file, flags and the environment add up to. */
@Internal
@NullMarked
package io.millrace.config;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
