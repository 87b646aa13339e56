/** NKeys, and the JWTs that they sign. */
@NullMarked
package io.millrace.jwt;

import org.jspecify.annotations.NullMarked;
