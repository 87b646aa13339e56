/** The config grammar, and the typed options that a config file, flags and the environment add up to. */
@NullMarked
package io.millrace.config;

import org.jspecify.annotations.NullMarked;
