package io.millrace.account;

import io.millrace.config.Export;
import io.millrace.io.Shard;
import io.millrace.subject.Renaming;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A service that one account uses of another. Requests cross on the server and shard where they are published. */
final class ServiceImport extends Signpost {
    /** What the export says. With {@code namesCaller}, a token of the subject tells the service who is calling. */
    record Terms(
            boolean manyResponses,
            long thresholdNanos,
            Export.@Nullable Latency latency,
            boolean allowsTrace,
            boolean namesCaller) {
        static Terms of(Export export) {
            Duration threshold = export.responseThreshold();
            boolean isSet = !threshold.isZero() && !threshold.isNegative();
            return new Terms(
                    export.responseType() != Export.ResponseType.SINGLETON,
                    Math.min(
                            Long.MAX_VALUE / 4,
                            TimeUnit.NANOSECONDS.convert(isSet ? threshold : Export.DEFAULT_RESPONSE_THRESHOLD)),
                    export.latency(),
                    export.allowTrace(),
                    export.accountTokenPosition() > 0);
        }
    }

    final Account importer;
    final Account exporter;
    final Renaming toExporter;
    final boolean sharesCaller;
    final Terms terms;
    final RequestInfo.Place place;

    private final ReplyRoom[] rooms;
    private final @Nullable ReturnPath[] paths;
    private boolean ended;

    ServiceImport(
            Account importer,
            Account exporter,
            Renaming toExporter,
            boolean sharesCaller,
            Terms terms,
            RequestInfo.Place place,
            ReplyRoom[] rooms,
            Shard nominalShard) {
        super(nominalShard);
        this.importer = importer;
        this.exporter = exporter;
        this.toExporter = toExporter;
        this.sharesCaller = sharesCaller;
        this.terms = terms;
        this.place = place;
        this.rooms = rooms;
        this.paths = new ReturnPath[rooms.length];
    }

    /** The way back for the requests of that shard, on which it is called. Null once the import has ended. */
    synchronized @Nullable ReturnPath pathOn(Shard shard) {
        if (paths[shard.index()] == null && !ended) {
            paths[shard.index()] = new ReturnPath(this, shard, rooms[shard.index()]);
        }
        return ended ? null : paths[shard.index()];
    }

    /** Responses that are still awaited will not arrive. */
    synchronized void end() {
        ended = true;
        for (ReturnPath path : paths) {
            if (path != null) {
                path.shard().execute(path::close);
            }
        }
    }
}
