package io.millrace.jetstream.model;

import static io.millrace.jetstream.model.ErrorCode.CONSUMER_CREATE_FILTER_SUBJECT_MISMATCH;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DURABLE_NAME_NOT_MATCH_SUBJECT;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_DURABLE_NAME_NOT_SET;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_EPHEMERAL_WITH_DURABLE_NAME;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_MULTIPLE_FILTERS_NOT_ALLOWED;
import static io.millrace.jetstream.model.ErrorCode.CONSUMER_NAME_CONTAINS_PATH_SEPARATORS;
import static io.millrace.jetstream.model.ErrorCode.STREAM_MISMATCH;

/**
 * What the subject of a consumer create request says. What it leaves out is empty.
 *
 * @param durable the subject is {@code CONSUMER.DURABLE.CREATE}
 */
public record ConsumerAddress(String stream, String consumer, String filter, boolean durable) {
    /** On a standalone server. */
    public ConsumerConfig check(Requests.ConsumerCreate request) {
        return check(request, Topology.STANDALONE);
    }

    /**
     * Checks the request against its subject, which comes before the stream is looked up.
     *
     * @return the requested config, named as the subject names it
     */
    public ConsumerConfig check(Requests.ConsumerCreate request, Topology topology) {
        ConsumerConfig config = request.config();
        STREAM_MISMATCH.throwIf(!stream.equals(request.streamName()));
        CONSUMER_EPHEMERAL_WITH_DURABLE_NAME.throwIf(consumer.isEmpty() && config.isDurable());
        CONSUMER_DURABLE_NAME_NOT_SET.throwIf(durable && !config.isDurable());
        CONSUMER_DURABLE_NAME_NOT_MATCH_SUBJECT.throwIf(
                config.isDurable() && !config.durableName().equals(consumer));
        String name = consumer.isEmpty() ? config.name() : consumer;
        CONSUMER_NAME_CONTAINS_PATH_SEPARATORS.throwIf(ConfigText.hasPathSeparator(name));
        if (!filter.isEmpty()) {
            CONSUMER_MULTIPLE_FILTERS_NOT_ALLOWED.throwIf(
                    !config.filterSubjects().isEmpty());
            CONSUMER_CREATE_FILTER_SUBJECT_MISMATCH.throwIf(!filter.equals(config.filterSubject()));
        }
        topology.checkReplicas(config.numReplicas());
        return config.with(c -> c.name = name);
    }
}
