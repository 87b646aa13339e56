package io.millrace.cluster.leaf;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.ByteSink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;

/** Sends the JetStream requests of an account that has no JetStream here on to a domain across a leaf connection. */
final class DefaultDomain implements Receiver {
    private static final byte[] API = "$JS.API.".getBytes(US_ASCII);

    private final Shard shard;
    private final Router router;
    private final byte[] prefix;
    private final ByteSink subject = new ByteSink(128);
    private final Message forwarded = new Message();

    private DefaultDomain(Account account, String domain, Shard shard) {
        this.shard = shard;
        this.router = account.newRouter(shard);
        this.prefix = ("$JS." + domain + ".API.").getBytes(UTF_8);
    }

    static void serve(Account account, String domain, Shard shard) {
        DefaultDomain receiver = new DefaultDomain(account, domain, shard);
        Border.JETSTREAM.forEach(filter -> account.subscribeLocally(filter, null, receiver));
    }

    @Override
    public Shard shard() {
        return shard;
    }

    @Override
    public void receive(Subscription subscription, Message message) {
        Slice plain = message.subject();
        int skipped = plain.startsWith(API) ? API.length : 0;
        subject.clear()
                .put(prefix)
                .put(plain.array(), plain.offset() + skipped, plain.length() - skipped)
                .viewIn(forwarded.subject());
        forwarded.reply().wrap(message.reply());
        forwarded.headers().wrap(message.headers());
        forwarded.payload().wrap(message.payload());
        if (!router.publish(forwarded) && !message.reply().isEmpty()) {
            router.publish(Message.noResponders(message.reply()));
        }
    }

    /** The leaf connection bounds what waits for it. */
    @Override
    public boolean isCongested() {
        return false;
    }
}
