package io.millrace.jetstream.stream;

import io.millrace.io.GoDuration;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.NearNames;
import io.millrace.jetstream.model.Timestamp;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says why a stream has no consumer of some name. It is made at the stream's first miss. */
final class MissingConsumers {
    private final GoneConsumers gone;
    private final NearNames names;

    MissingConsumers(GoneConsumers gone, List<String> existing) {
        this.gone = gone;
        this.names = new NearNames(existing);
    }

    void added(ConsumerState consumer) {
        if (!consumer.config.direct()) {
            names.add(consumer.name);
        }
    }

    void removed(String name) {
        names.remove(name);
    }

    ApiException refusal(ErrorCode code, String name) {
        return new ApiException(code.error().with(clueTo(name)));
    }

    private ApiError.@Nullable Clue clueTo(String name) {
        GoneConsumers.Fate fate = gone.find(name);
        if (fate != null) {
            return new ApiError.Clue(describe(fate), false);
        }
        String meant = names.nearest(name);
        return meant == null ? null : new ApiError.Clue(NearNames.suggestion("consumer", name, meant), true);
    }

    private static String describe(GoneConsumers.Fate fate) {
        Timestamp when = Timestamp.of(fate.atNanos());
        return fate.idleNanos() == 0
                ? "The consumer was deleted at " + when + ", on request. Create it again; its position is gone, so"
                        + " choose where it starts with deliver_policy."
                : "The consumer expired at " + when + ", unused for its inactive_threshold of "
                        + GoDuration.format(fate.idleNanos()) + ". Create it again with a longer one, or with a"
                        + " durable_name and none.";
    }
}
