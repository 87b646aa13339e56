/** {@code millrace doctor}: plain functions from reports of a server or a store to findings. The server never loads it. */
@NullMarked
package io.millrace.doctor;

import org.jspecify.annotations.NullMarked;
