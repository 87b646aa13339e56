package io.millrace.jetstream.api;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Migration;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.stream.Bus;
import io.millrace.jetstream.stream.ClientRelay;
import io.millrace.protocol.Headers;
import io.millrace.protocol.Message;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a request about an arriving stream goes. Until its promotion, the stream that clients know is the origin. */
final class Detour {
    private static final byte[] FROM_COMMAND = Slice.of(Migration.HEADER).toBytes();

    /** Deleting the stream is left out: whoever does that here means the copy. */
    private static final Pattern FOR_ORIGIN = Pattern.compile("STREAM\\.(CREATE|UPDATE|INFO|PURGE|MSG)\\..*"
            + "|CONSUMER\\.(CREATE|DURABLE|INFO|DELETE|NAMES|LIST|PAUSE|UNPIN|RESET)\\..*");

    private Detour() {}

    /** Returns the route that answers here, or null if the request has been passed on. */
    static @Nullable Route take(Route route, Message request, StreamConfig stream, String domain, Bus.Outlet outlet) {
        if (!FOR_ORIGIN.matcher(route.pattern()).matches()
                || Headers.find(request.headers(), FROM_COMMAND, new Slice())) {
            return route;
        }
        // An application's routine update would promote the copy or, during the switch, reopen the origin.
        boolean updates = route.pattern().startsWith("STREAM.UPDATE.");
        String api = ClientRelay.originApi(stream, domain);
        if (api != null && !(updates && stream.metadata().containsKey(Migration.SWITCHING_KEY))) {
            ClientRelay.pass(request, api, outlet);
            return null;
        }
        if (!updates) {
            return route;
        }
        return new Route(route.pattern(), route.type(), refused -> {
            throw ErrorCode.STREAM_UPDATE.exception("the stream is being migrated");
        });
    }
}
