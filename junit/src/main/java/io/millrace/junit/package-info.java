/** Servers and clusters for JUnit Jupiter tests. Begin with {@link io.millrace.junit.MillraceTest}. */
@NullMarked
package io.millrace.junit;

import org.jspecify.annotations.NullMarked;
