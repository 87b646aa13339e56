package io.millrace.net;

import io.millrace.account.Account;
import io.millrace.io.Shard;
import java.util.function.Supplier;

/** Hears of connections that come and go, on the connection's own shard. */
public interface ClientWatcher {
    /** Its CONNECT has been accepted. The report can be had only during the call. */
    void connected(Shard shard, Account account, Supplier<ClientReport> client);

    /** Any connection, whether or not it got in. */
    void closed(Shard shard, ClientReport client);
}
