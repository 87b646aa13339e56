package io.millrace.jetstream.stream;

import io.millrace.jetstream.model.Migration;
import io.millrace.jetstream.model.SourceInfo;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The streams that a running stream mirrors or sources: one link to each that its config names. */
final class Origins {
    private final Stream stream;
    private Map<StreamSource.Identity, OriginLink> sources = Map.of();
    private @Nullable OriginLink mirror;
    private @Nullable DirectGets getsForOrigin;

    Origins(Stream stream) {
        this.stream = stream;
    }

    /** Takes up the stream's config. */
    void configure() {
        StreamConfig config = stream.config();
        boolean isFedByCommand = config.isArriving()
                && Migration.BY_COMMAND.equals(config.metadata().get(Migration.FED_KEY));
        StreamSource origin = isFedByCommand ? null : config.mirror();
        if (mirror != null && !mirror.source.equals(origin)) {
            drop(mirror);
            mirror = null;
        }
        if (origin != null && mirror == null) {
            mirror = new OriginLink(stream, origin, true, this::answerForOrigin);
        }
        if (!config.sources().isEmpty() || !sources.isEmpty()) {
            relink(config.sources());
        }
        links().forEach(config.sealed() ? OriginLink::stop : OriginLink::start);
        answerForOrigin();
    }

    private void relink(List<StreamSource> wanted) {
        Map<StreamSource.Identity, OriginLink> left = new LinkedHashMap<>(sources);
        sources = new LinkedHashMap<>();
        for (StreamSource source : wanted) {
            OriginLink link = left.remove(source.identity());
            if (link != null && !link.source.equals(source)) {
                link.stop();
                link = null;
            }
            sources.put(source.identity(), link != null ? link : new OriginLink(stream, source, false, () -> {}));
        }
        left.values().forEach(Origins::drop);
    }

    private static void drop(OriginLink link) {
        link.stop();
        link.deleteConsumer();
    }

    /** With {@code mirror_direct}, a mirror that has caught up shares the direct gets of its origin. */
    void answerForOrigin() {
        boolean isAllowed = stream.siting == null || stream.siting.mayAnswerForOrigin();
        if (mirror == null || !mirror.hasCaughtUp() || !stream.config().mirrorDirect() || !isAllowed) {
            closeGets();
        } else if (getsForOrigin == null) {
            getsForOrigin = new DirectGets(stream, mirror.source.name());
        }
    }

    private void closeGets() {
        if (getsForOrigin != null) {
            getsForOrigin.close();
            getsForOrigin = null;
        }
    }

    @Nullable
    SourceInfo mirrorInfo() {
        return mirror == null ? null : mirror.info();
    }

    List<SourceInfo> sourceInfos() {
        return sources.values().stream().map(OriginLink::info).toList();
    }

    void stop() {
        links().forEach(OriginLink::stop);
        closeGets();
    }

    /** Comes after the stream's deletion has been logged. */
    void deleteConsumers() {
        links().forEach(OriginLink::deleteConsumer);
    }

    private List<OriginLink> links() {
        return mirror != null ? List.of(mirror) : List.copyOf(sources.values());
    }
}
