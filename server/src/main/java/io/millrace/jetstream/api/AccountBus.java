package io.millrace.jetstream.api;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.jetstream.stream.Bus;
import io.millrace.protocol.Message;
import io.millrace.subject.Subjects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Connects one shard's part of JetStream to an account, as an ordinary subscriber and sender. */
record AccountBus(Account account, Shard shard) implements Bus {
    private static final byte[] API = Slice.of(Dispatcher.PREFIX).toBytes();
    private static final byte[] ACK = Slice.of("$JS.ACK.").toBytes();

    @Override
    public String accountName() {
        return account.name();
    }

    @Override
    public Outlet newOutlet() {
        return new RouterOutlet(account.newRouter(shard));
    }

    @Override
    public Registration listen(String filter, @Nullable String queue, Listener listener, BooleanSupplier congested) {
        Subscription subscription =
                account.subscribe(filter, queue, new ListenerReceiver(shard, filter, listener, congested));
        return new Registration() {
            @Override
            public void cancel() {
                account.unsubscribe(subscription);
            }

            @Override
            public void withdraw() {
                account.withdraw(subscription);
            }
        };
    }

    @Override
    public Registration watchInterest(String subject, Runnable onChange) {
        return account.watchInterest(subject, () -> shard.execute(onChange))::cancel;
    }

    private static final class ListenerReceiver implements Receiver {
        private final Shard shard;
        private final Listener listener;
        private final BooleanSupplier congested;
        private final boolean takesDeliveries;

        ListenerReceiver(Shard shard, String filter, Listener listener, BooleanSupplier congested) {
            // Besides streams, only the inboxes of mirrors and sources do. The others read arguments from the subject.
            this.takesDeliveries = listener instanceof StreamListener
                    || !(Subjects.hasWildcard(filter) || Slice.of(filter).startsWith(API));
            this.shard = shard;
            this.listener = listener;
            this.congested = congested;
        }

        @Override
        public Shard shard() {
            return shard;
        }

        @Override
        public void receive(Subscription subscription, Message message) {
            listener.receive(message);
        }

        @Override
        public boolean isStream() {
            return listener instanceof StreamListener;
        }

        @Override
        public boolean takesDeliveries(Subscription subscription) {
            return takesDeliveries;
        }

        @Override
        public boolean isLeafBarrier() {
            return listener instanceof LeafBarrier;
        }

        @Override
        public boolean isCongested() {
            return congested.getAsBoolean();
        }
    }

    private record RouterOutlet(Router router) implements Outlet {
        @Override
        public boolean deliver(Slice to, Message message) {
            // A router knows a delivery by its second slice, and an import renames only the address of one.
            boolean isPlain =
                    to.contentEquals(message.subject()) && !message.reply().startsWith(ACK);
            return router.deliver(isPlain ? message.subject() : to, message);
        }

        @Override
        public boolean deliverToStreams(Message message) {
            return router.deliverToStreams(message.subject(), message);
        }

        @Override
        public boolean hasInterest(Slice subject) {
            return router.hasInterest(subject);
        }

        @Override
        public boolean hasLiteralInterest(Slice subject, @Nullable String queue) {
            return router.hasLiteralInterest(subject, queue);
        }

        @Override
        public boolean isCongested(Slice to) {
            return router.isCongested(to);
        }
    }
}
