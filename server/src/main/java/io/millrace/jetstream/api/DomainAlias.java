package io.millrace.jetstream.api;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.stream.Bus;
import io.millrace.protocol.Message;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Lets clients that name the JetStream domain in, by passing {@code $JS.<domain>.API.…} on under its usual subject. */
final class DomainAlias implements Bus.Listener {
    private static final byte[] API = Slice.of(Dispatcher.PREFIX).toBytes();
    private static final byte[] KEY_VALUE = Slice.of("$KV.").toBytes();
    private static final byte[] OBJECT = Slice.of("$OBJ.").toBytes();

    private final Bus.Outlet outlet;
    private final int prefixLength;
    private final Message forwarded = new Message();
    private final ByteSink subject = new ByteSink(128);

    private DomainAlias(Bus bus, String prefix) {
        this.outlet = bus.newOutlet();
        this.prefixLength = Slice.of(prefix).length();
    }

    static Bus.Registration serve(Bus bus, String domain, @Nullable String queue, BooleanSupplier congested) {
        String prefix = "$JS." + domain + ".API.";
        return bus.listen(prefix + ">", queue, new DomainAlias(bus, prefix), congested);
    }

    @Override
    public void receive(Message message) {
        Slice full = message.subject();
        Slice rest = forwarded.subject().wrap(full.array(), full.offset() + prefixLength, full.length() - prefixLength);
        if (!rest.startsWith(KEY_VALUE) && !rest.startsWith(OBJECT)) {
            subject.clear().put(API).put(rest).viewIn(forwarded.subject());
        }
        forwarded.reply().wrap(message.reply());
        forwarded.headers().wrap(message.headers());
        forwarded.payload().wrap(message.payload());
        forwarded.sender(message.sender());
        if (!outlet.deliver(forwarded.subject(), forwarded) && !message.reply().isEmpty()) {
            outlet.deliver(message.reply(), Message.noResponders(message.reply()));
        }
    }
}
