/** Subjects and filters: validation, matching and transforms. */
@Internal
@NullMarked
package io.millrace.subject;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
