package io.millrace.monitor;

import io.millrace.config.ServerOptions;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ServerInfo;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@code server} member of the system account's replies and events. {@code seq} counts them. */
record Signature(
        String name,
        String host,
        String id,
        @OmitEmpty @Nullable String cluster,
        @OmitEmpty @Nullable String domain,
        String ver,
        @OmitEmpty List<String> tags,
        @OmitEmpty Map<String, String> metadata,
        boolean jetstream,
        int flags,
        long seq,
        Timestamp time) {
    private static final int HAS_JETSTREAM = 1;

    static Signature next(MonitoredServer server) {
        ServerInfo info = server.info();
        ServerOptions options = server.options();
        boolean jetStream = server.enabledJetStream() != null;
        return new Signature(
                info.name(),
                options.client().host(),
                info.id(),
                server.clusterName(),
                info.domain(),
                ServerInfo.COMPATIBLE_VERSION,
                options.tags(),
                options.metadata(),
                jetStream,
                jetStream ? HAS_JETSTREAM : 0,
                server.tally().nextSequence(),
                server.now());
    }
}
