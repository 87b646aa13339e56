package io.millrace.jetstream.stream;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.Migration;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.protocol.Message;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Serves the clients of an arriving stream by passing on to its origin what does not cross a leaf connection by itself:
 * pulls, direct gets and key-value writes. The origin answers them directly.
 */
public final class ClientRelay {
    private static final String API = "$JS.API.";

    private final Stream stream;
    private final Bus.Outlet outlet;
    private final List<Bus.Registration> listeners = new ArrayList<>();
    private final RelayedPulls pulls = new RelayedPulls();

    ClientRelay(Stream stream) {
        this.stream = stream;
        this.outlet = stream.host.bus.newOutlet();
    }

    /** The prefix of the origin's API, if clients of that arriving stream are to be passed on to it. */
    public static @Nullable String originApi(StreamConfig config, String ownDomain) {
        StreamSource.External external =
                config.mirror() == null ? null : config.mirror().external();
        boolean relays = external != null
                && config.metadata().containsKey(Migration.RELAY_KEY)
                && external.api().matches("\\$JS\\.[^.]+\\.API")
                && !external.api().equals("$JS.API.API")
                && !external.api().equals("$JS." + ownDomain + ".API");
        return external != null && relays ? external.api() + "." : null;
    }

    /** Sends a request of the API, or a key-value write, on under that prefix. */
    public static void pass(Message request, String originApi, Bus.Outlet outlet) {
        String subject = request.subject().toString();
        Message passed = new Message();
        passed.subject().wrap(Slice.of(originApi + subject.substring(subject.startsWith(API) ? API.length() : 0)));
        passed.reply().wrap(request.reply());
        passed.headers().wrap(request.headers());
        passed.payload().wrap(request.payload());
        if (!outlet.deliver(passed.subject(), passed) && !request.reply().isEmpty()) {
            outlet.deliver(request.reply(), Message.noResponders(request.reply()));
        }
    }

    void configure() {
        stopListening();
        StreamConfig config = stream.config();
        String api = originApi(config, stream.host.domain());
        if (api == null) {
            return;
        }
        Bus.Listener relay = request -> pass(request, api, outlet);
        listeners.add(stream.listen(API + "DIRECT.GET." + stream.name(), relay));
        listeners.add(stream.listen(API + "DIRECT.GET." + stream.name() + ".>", relay));
        listeners.add(stream.listen(API + "CONSUMER.MSG.NEXT." + stream.name() + ".*", pull -> {
            pulls.remember(pull);
            relay.receive(pull);
        }));
        // During the switch a writer is better told "no responders" at once than left to time out.
        String bucket = "$KV." + stream.name().replaceFirst("^KV_", "") + ".>";
        if (config.eventualSubjects().contains(bucket) && !config.metadata().containsKey(Migration.SWITCHING_KEY)) {
            listeners.add(stream.listen(bucket, relay));
        }
    }

    void close() {
        stopListening();
        pulls.recall(stream.host);
    }

    private void stopListening() {
        listeners.forEach(Bus.Registration::cancel);
        listeners.clear();
    }
}
