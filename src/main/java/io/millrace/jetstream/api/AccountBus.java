package io.millrace.jetstream.api;

import io.millrace.account.Account;
import io.millrace.account.Receiver;
import io.millrace.account.Router;
import io.millrace.account.Subscription;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.jetstream.stream.Bus;
import io.millrace.protocol.Message;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Connects one shard's part of JetStream to an account, as an ordinary subscriber and sender. */
record AccountBus(Account account, Shard shard) implements Bus {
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
        Subscription subscription = account.subscribe(filter, queue, new ListenerReceiver(shard, listener, congested));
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

        ListenerReceiver(Shard shard, Listener listener, BooleanSupplier congested) {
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
            return router.deliver(to, message);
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
