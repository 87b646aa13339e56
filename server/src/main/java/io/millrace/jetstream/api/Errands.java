package io.millrace.jetstream.api;

import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerOptions;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Requests;
import io.millrace.jetstream.model.ResponseType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamSource;
import io.millrace.jetstream.model.TransformConfig;
import io.millrace.protocol.Mandate;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Keeps a user from having the server publish where the user may not: by a deliver subject, a republish, a source or a snapshot.
 * A subject that no rule allows stays open while no stream or import takes it and it is not JetStream's, since that is how
 * inboxes look, the user's own and those of others.
 */
record Errands(Mandate mandate, Predicate<String> isTaken) {
    private static final String JETSTREAM = "$JS.>";

    /** Refuses by throwing. */
    void check(ResponseType type, ApiRequest request) {
        switch (type) {
            case CONSUMER_CREATE ->
                check(request.body(Requests.ConsumerCreate.class).config(), ErrorCode.CONSUMER_CREATE);
            case STREAM_SNAPSHOT ->
                checkInbox(request.body(Requests.Snapshot.class).deliverSubject(), ErrorCode.STREAM_SNAPSHOT);
            case STREAM_CREATE, STREAM_UPDATE ->
                check(request.body(Requests.StreamCreate.class).config(), request);
            case STREAM_RESTORE -> check(request.configToRestore(), request);
            default -> {}
        }
    }

    void check(ConsumerConfig config, ErrorCode code) {
        String deadLetter = ConsumerOptions.of(config).deadLetter();
        // Only a stream takes dead letters, so there is no inbox to make allowance for.
        if (!deadLetter.isEmpty() && !mandate.mayPublishAll(deadLetter)) {
            throw code.exception("consumer metadata " + ConsumerOptions.DEAD_LETTER_KEY
                    + ": permissions violation for publish to " + Json.quote(deadLetter));
        }
        String subject = config.deliverSubject();
        boolean feedsMirror =
                Subjects.isValidLiteral(subject) && mandate.isMirrorInbox(subject) && !isTaken.test(subject);
        if (!feedsMirror) {
            checkInbox(subject, code);
        }
    }

    private void check(StreamConfig config, ApiRequest request) {
        String ownApi = "$JS." + request.tenant().hosts().get(0).domain() + ".API";
        for (StreamSource origin : config.mirror() == null ? config.sources() : List.of(config.mirror())) {
            String api = origin.external() == null ? "" : origin.external().api();
            if (!api.isEmpty()) {
                checkOrigin(api, origin);
            }
            if (api.isEmpty() || api.equals(ownApi)) {
                checkOrigin("$JS.API", origin);
            }
        }
        StreamConfig.Republish republish = config.republish();
        if (republish != null && !republish.dest().isEmpty()) {
            String filter = filterOf(republish.dest());
            // What is no filter is left for the rules of the config to refuse.
            if (Subjects.isValidFilter(filter) && (mandate.deniesAny(filter) || isOffLimits(filter))) {
                throw refusal(ErrorCode.STREAM_INVALID_CONFIG, republish.dest());
            }
        }
    }

    /** A mirror or source reads through a consumer, which the user must not be denied. */
    private void checkOrigin(String api, StreamSource origin) {
        String create = api + ".CONSUMER.CREATE." + origin.name();
        List<String> filters = origin.subjectTransforms().isEmpty()
                ? List.of(origin.filterSubject())
                : origin.subjectTransforms().stream().map(TransformConfig::src).toList();
        List<String> requests = new ArrayList<>(List.of(create + ".JS_SRC"));
        filters.forEach(filter -> requests.add(create + ".JS_SRC." + (filter.isEmpty() ? ">" : filter)));
        if (origin.consumer() != null) {
            requests.add(api + ".CONSUMER.RESET." + origin.name() + "."
                    + origin.consumer().name());
        }
        if (requests.stream().filter(Subjects::isValidFilter).anyMatch(mandate::deniesAny)) {
            throw refusal(ErrorCode.STREAM_INVALID_CONFIG, create);
        }
    }

    private void checkInbox(String subject, ErrorCode code) {
        if (Subjects.isValidFilter(subject)
                && (isOffLimits(subject) || (mandate.deniesAny(subject) && !mandate.maySubscribe(subject)))) {
            throw refusal(code, subject);
        }
    }

    private boolean isOffLimits(String filter) {
        return !mandate.mayPublishAll(filter) && (Subjects.overlaps(filter, JETSTREAM) || isTaken.test(filter));
    }

    /** All that a destination can come to. A mapping function may yield any number of tokens. */
    static String filterOf(String destination) {
        List<String> tokens = new ArrayList<>();
        for (String token : destination.split("\\.", -1)) {
            if (token.matches("\\$[+-]?\\d+|\\{\\{\\s*(?i:wildcard)\\s*\\(\\s*\\d+\\s*\\)\\s*}}")) {
                tokens.add("*");
            } else if (token.contains("{{")) {
                tokens.add(">");
                break;
            } else {
                tokens.add(token);
            }
        }
        return String.join(".", tokens);
    }

    private static ApiException refusal(ErrorCode code, String subject) {
        return code.exception("permissions violation for publish to " + Json.quote(subject));
    }
}
