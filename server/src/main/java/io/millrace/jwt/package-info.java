/** NKeys, and the JWTs that they sign. */
@Internal
@NullMarked
package io.millrace.jwt;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
