package io.millrace.jetstream.stream;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.Nuid;
import io.millrace.jetstream.model.AckPolicy;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ConsumerAction;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerConfigRules;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.ConsumerOptions;
import io.millrace.jetstream.model.DeliverPolicy;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.RetentionPolicy;
import io.millrace.jetstream.model.SourcingConsumerRules;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.store.MessageStore;
import io.millrace.store.Selection;
import java.util.AbstractCollection;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Creates, changes and deletes the consumers of a running stream. Refusals are thrown as {@code ApiException}. */
public final class Consumers {
    private static final int GENERATED_NAME_LENGTH = 8;

    private final Stream stream;
    private final StreamMachine machine;
    private final MessageStore messages;
    private final TreeMap<String, Consumer> byName = new TreeMap<>();
    private @Nullable MissingConsumers missing;

    Consumers(Stream stream) {
        this.stream = stream;
        this.machine = stream.machine;
        this.messages = machine.messages;
    }

    void start() {
        missing = null;
        machine.consumers.all().forEach(state -> byName.put(state.name, new Consumer(stream, state)));
    }

    /** In order of name. */
    public Collection<Consumer> all() {
        return byName.values();
    }

    /** Those that clients are told of, in order of name. The others feed mirrors and sources. */
    public List<Consumer> listed() {
        return all().stream().filter(each -> !each.config().direct()).toList();
    }

    /** How many are {@link #listed}. It also serves for a stream that is not started. */
    public int listedCount() {
        return machine.consumers.listedCount();
    }

    /** Of those that are {@link #listed}. It also serves for a stream that is not started. */
    public List<String> names() {
        return machine.consumers.all().stream()
                .filter(state -> !state.config.direct())
                .map(state -> state.name)
                .sorted()
                .toList();
    }

    /** In order of name. It also serves for a stream that is not started, as on a follower. */
    public List<ConsumerInfo> infos() {
        if (!byName.isEmpty()) {
            return all().stream().map(Consumer::info).toList();
        }
        return machine.consumers.all().stream()
                .sorted(Comparator.comparing(state -> state.name))
                .map(state ->
                        ConsumerReport.of(stream, state, new Backlog(state, machine).count(), 0, false, List.of()))
                .toList();
    }

    /** Brings each consumer's number of replicas in line with the stream's. */
    void fitTo(StreamConfig config) {
        all().forEach(consumer -> consumer.countAmong(config.numReplicas()));
        all().forEach(consumer -> update(consumer, ConsumerConfigRules.fittedTo(config, consumer.config())));
    }

    public Consumer named(String name) {
        Consumer consumer = byName.get(name);
        if (consumer == null) {
            throw refusalOf(ErrorCode.CONSUMER_NOT_FOUND, name);
        }
        return consumer;
    }

    private ApiException refusalOf(ErrorCode code, String name) {
        if (missing == null) {
            missing = new MissingConsumers(machine.goneConsumers, names());
        }
        return missing.refusal(code, name);
    }

    Map<String, ConsumerConfig> configs() {
        Map<String, ConsumerConfig> configs = new TreeMap<>();
        byName.forEach((name, consumer) -> configs.put(name, consumer.config()));
        return configs;
    }

    /** Creates the consumer that the config names, or updates it. */
    public Consumer put(ConsumerConfig requested, ConsumerAction action, boolean pedantic) {
        ErrorCode.CONSUMER_CREATE.throwIf(machine.config().isArriving(), "the stream is being migrated");
        if (!SourcingConsumerRules.applyTo(requested)) {
            return putAsIs(requested, action, pedantic);
        }
        Consumer durable = byName.get(requested.name());
        if (durable != null && durable.config().ackPolicy() == AckPolicy.FLOW_CONTROL) {
            putAsIs(SourcingConsumerRules.resumed(requested, durable.config()), action, pedantic);
            reset(durable, 0);
            return durable;
        }
        ConsumerConfig config = machine.config().retention() == RetentionPolicy.LIMITS
                ? SourcingConsumerRules.ephemeral(requested, machine.config(), generatedName())
                : SourcingConsumerRules.durable(requested);
        return putAsIs(config, action, pedantic);
    }

    private String generatedName() {
        return Nuid.next(stream.host.random, GENERATED_NAME_LENGTH);
    }

    private Consumer putAsIs(ConsumerConfig requested, ConsumerAction action, boolean pedantic) {
        JetStreamOptions.Limits limits = stream.host.budget.narrow(stream.host.options.limits(), machine.config());
        ConsumerConfig config = ConsumerConfigRules.normalize(requested, machine.config(), limits, pedantic);
        ConsumerOptions.check(config);
        stream.checkClusterFollows(ConsumerOptions.of(config));
        String name = config.isDurable() ? config.durableName() : config.name();
        Consumer existing = byName.get(name);
        if (existing == null && action == ConsumerAction.UPDATE) {
            throw refusalOf(ErrorCode.CONSUMER_DOES_NOT_EXIST, name);
        } else if (existing == null) {
            config = ConsumerConfigRules.forCreate(
                    config, action, stream.host.budget.narrow(machine.config()), limits, configsBut(null));
            return create(name.isEmpty() ? generatedName() : name, config);
        }
        update(
                existing,
                ConsumerConfigRules.forUpdate(
                        existing.config(), config, action, machine.config(), configsBut(existing), existing.isBound()));
        return existing;
    }

    /** A view, since most requests need only its size. */
    private Collection<ConsumerConfig> configsBut(@Nullable Consumer left) {
        return new AbstractCollection<>() {
            @Override
            public Iterator<ConsumerConfig> iterator() {
                return all().stream()
                        .filter(each -> !each.equals(left))
                        .map(Consumer::config)
                        .iterator();
            }

            @Override
            public int size() {
                return byName.size() - (left == null ? 0 : 1);
            }
        };
    }

    private Consumer create(String name, ConsumerConfig config) {
        ConsumerState state = machine.consumers.draft(name, config, stream.now());
        state.logged = mustBeLogged(config);
        state.deliveredSequence = state.floorSequence = startOf(config) - 1;
        state.lastPerSubjectUpTo = config.deliverPolicy() == DeliverPolicy.LAST_PER_SUBJECT
                        && machine.config().maxMsgsPerSubject() != 1
                ? messages.lastSequence()
                : 0;
        Consumer consumer = add(state);
        stream.advise(Advisory.consumerCreated(stream.name(), name));
        if (stream.siting != null && !config.direct()) {
            stream.siting.consumerCreated(name);
        }
        if (consumer.pauseRemaining() > 0) {
            consumer.pause.announce();
        }
        return consumer;
    }

    Consumer add(ConsumerState state) {
        machine.consumers.add(state);
        Consumer consumer = new Consumer(stream, state);
        byName.put(state.name, consumer);
        if (missing != null) {
            missing.added(state);
        }
        return consumer;
    }

    private boolean mustBeLogged(ConsumerConfig config) {
        return config.isDurable()
                || machine.storage.isReplicated()
                || !(config.memStorage() || config.direct())
                || machine.config().retention() != RetentionPolicy.LIMITS;
    }

    private long startOf(ConsumerConfig config) {
        long next = messages.lastSequence() + 1;
        long first = messages.first() == 0 ? next : messages.first();
        Selection matching = machine.retention.select(config.filters());
        long start = switch (config.deliverPolicy()) {
            case ALL -> first;
            case NEW -> next;
            case BY_START_SEQUENCE -> config.optStartSeq();
            case BY_START_TIME -> {
                long from = messages.firstAtOrAfter(
                        Objects.requireNonNull(config.optStartTime()).epochNanos());
                yield Math.max(from, matching.next(from));
            }
            case LAST -> matching.last(Long.MAX_VALUE);
            case LAST_PER_SUBJECT ->
                machine.config().maxMsgsPerSubject() == 1
                        ? first
                        : Math.min(matching.oldestLast(), messages.lastSequence());
        };
        return Math.max(start, first);
    }

    private void update(Consumer consumer, ConsumerConfig config) {
        if (config.equals(consumer.config())) {
            return;
        }
        consumer.state.options.checkUpdateTo(config);
        consumer.update(config);
        if (!consumer.state.logged && mustBeLogged(config)) {
            machine.consumers.logWhole(consumer.state);
        }
    }

    /** Null, or a time that has passed, resumes. */
    public void pause(Consumer consumer, @Nullable Timestamp until) {
        ConsumerConfig config = ConsumerConfigRules.forPause(consumer.config(), until);
        if (!config.equals(consumer.config())) {
            update(consumer, config);
            consumer.pause.announce();
        }
    }

    /** Starts the consumer over at a sequence or, given 0, after its ack floor. Returns that sequence. */
    public long reset(Consumer consumer, long sequence) {
        ConsumerConfig config = consumer.config();
        if (sequence > 0) {
            checkReset(config, sequence);
        }
        long next = sequence > 0 ? sequence : consumer.state.floorSequence + 1;
        consumer.reset(next);
        return next;
    }

    private void checkReset(ConsumerConfig config, long sequence) {
        String fault = switch (config.deliverPolicy()) {
            case ALL -> null;
            case BY_START_SEQUENCE -> sequence < config.optStartSeq() ? "below start seq" : null;
            case BY_START_TIME -> {
                long found = messages.next(sequence);
                long start = Objects.requireNonNull(config.optStartTime()).epochNanos();
                yield found != 0 && messages.timeOf(found) < start ? "below start time" : null;
            }
            case LAST, NEW, LAST_PER_SUBJECT -> "not allowed";
        };
        if (fault != null) {
            throw ErrorCode.CONSUMER_INVALID_RESET.exception(fault);
        }
    }

    public void delete(Consumer consumer) {
        remove(consumer, 0);
    }

    void expire(Consumer consumer) {
        remove(consumer, consumer.config().inactiveThreshold());
    }

    private void remove(Consumer consumer, long idleNanos) {
        if (!consumer.config().direct()) {
            machine.goneConsumers.add(consumer.state, stream.now(), idleNanos, machine.log);
        }
        if (missing != null) {
            missing.removed(consumer.name());
        }
        byName.remove(consumer.name());
        consumer.close(Destination.CONSUMER_DELETED);
        machine.consumers.delete(consumer.state);
        stream.advise(Advisory.consumerDeleted(stream.name(), consumer.name()));
    }

    /** Ends delivery, and gives the names of the consumers. Their state stays. */
    List<String> close(String reason) {
        List<String> names = List.copyOf(byName.keySet());
        all().forEach(consumer -> consumer.close(reason));
        byName.clear();
        return names;
    }
}
