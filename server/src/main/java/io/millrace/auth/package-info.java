/** Who may connect, into which account, and what they may do there. */
@Internal
@NullMarked
package io.millrace.auth;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
