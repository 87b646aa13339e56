/** Who may connect, into which account, and what they may do there. */
@NullMarked
package io.millrace.auth;

import org.jspecify.annotations.NullMarked;
