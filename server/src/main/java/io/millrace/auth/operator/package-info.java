/** Operator mode: accounts and users that JWTs describe, and the resolvers that find and keep those of accounts. */
@NullMarked
package io.millrace.auth.operator;

import org.jspecify.annotations.NullMarked;
