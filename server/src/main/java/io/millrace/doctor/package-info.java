/** {@code millrace doctor}: plain functions from reports of a server or a store to findings. The server never loads it. */
@Internal
@NullMarked
package io.millrace.doctor;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
