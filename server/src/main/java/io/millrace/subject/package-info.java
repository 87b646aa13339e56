/** Subjects and filters: validation, matching and transforms. */
@NullMarked
package io.millrace.subject;

import org.jspecify.annotations.NullMarked;
