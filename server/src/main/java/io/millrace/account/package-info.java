/** Subscriptions, and the routing of messages to them within and between shards. */
@Internal
@NullMarked
package io.millrace.account;

import io.millrace.io.Internal;
import org.jspecify.annotations.NullMarked;
