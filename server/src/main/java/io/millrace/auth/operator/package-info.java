/** Operator mode: accounts and users that JWTs describe, and the resolvers that find and keep those of accounts. */
@Internal
@NullMarked
package io.millrace.auth.operator;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
