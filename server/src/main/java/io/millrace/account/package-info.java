/** Subscriptions, and the routing of messages to them within and between shards. */
@NullMarked
package io.millrace.account;

import org.jspecify.annotations.NullMarked;
