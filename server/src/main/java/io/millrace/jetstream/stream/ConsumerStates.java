package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.ConsumerOptions;
import io.millrace.jetstream.model.Json;
import io.millrace.store.CheckpointWriter;
import io.millrace.store.index.SubjectTable;
import io.millrace.subject.Matches;
import io.millrace.subject.SubjectMatcher;
import io.millrace.subject.SubjectTree;
import io.millrace.subject.Subjects;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The consumers in a stream's state machine, filed by filter so that a message concerns only those it matches. */
final class ConsumerStates {
    private static final int SAVED_BYTES_PER_CONSUMER = 400;
    private static final int SAVED_BYTES_PER_PENDING = 18;

    private final StreamMachine machine;
    private final Map<Long, ConsumerState> byId = new LinkedHashMap<>(2);
    private final SubjectTree<ConsumerState> byFilter = new SubjectTree<>();
    private final SubjectMatcher<ConsumerState> matcher = byFilter.newMatcher();
    private final List<ConsumerState> awaitingCommit = new ArrayList<>(0);
    private final List<ConsumerState> withStrays = new ArrayList<>(0);
    private final Slice name = new Slice();
    private long lastId;
    private int listedCount;

    ConsumerStates(StreamMachine machine) {
        this.machine = machine;
    }

    Collection<ConsumerState> all() {
        return byId.values();
    }

    /** How many clients are told of. */
    int listedCount() {
        return listedCount;
    }

    boolean isEmpty() {
        return byId.isEmpty();
    }

    /** A consumer that is not yet {@link #add}ed, so that the caller can first set its position. */
    ConsumerState draft(String consumerName, ConsumerConfig config, long createdNanos) {
        return new ConsumerState(machine, ++lastId, consumerName, createdNanos, config);
    }

    void add(ConsumerState consumer) {
        byId.put(consumer.id, consumer);
        listedCount += consumer.config.direct() ? 0 : 1;
        filters(consumer).forEach(filter -> byFilter.add(filter, consumer));
        if (consumer.logged) {
            logWhole(consumer);
        }
    }

    /** From now on every consumer is durable, since what the stream keeps will depend on each. */
    void logUnlogged() {
        all().stream().filter(consumer -> !consumer.logged).forEach(this::logWhole);
    }

    void logWhole(ConsumerState consumer) {
        consumer.logged = true;
        consumer.writeConfig(machine.log.command(Command.CONSUMER_CONFIG));
        consumer.writePosition(machine.log::command);
    }

    void update(ConsumerState consumer, ConsumerConfig config) {
        List<String> before = filters(consumer);
        consumer.config = config;
        consumer.options = ConsumerOptions.of(config);
        if (consumer.options.deadLetter().isEmpty() && consumer.deadLetterCount() > 0) {
            consumer.deadLetters().giveUpAll();
        }
        consumer.configSaved = false;
        if (consumer.logged) {
            consumer.writeConfig(machine.log.command(Command.CONSUMER_CONFIG));
        }
        if (!before.equals(filters(consumer))) {
            before.forEach(filter -> byFilter.remove(filter, consumer));
            filters(consumer).forEach(filter -> byFilter.add(filter, consumer));
            consumer.refilterHeld();
            machine.retention.dropUnwanted(before, 0);
            consumer.reindexed();
        }
    }

    /** Has the consumer told of every removal, for as long as it awaits acks that its filters may not cover. */
    void watchStrays(ConsumerState consumer) {
        if (consumer.mayHaveStrays() && !withStrays.contains(consumer)) {
            withStrays.add(consumer);
        }
    }

    void delete(ConsumerState consumer) {
        if (consumer.logged) {
            machine.log.command(Command.CONSUMER_DELETE).putVarint(consumer.id);
        }
        unfile(consumer);
        machine.retention.dropUnwanted(
                consumer.config.filters(),
                consumer.givenUp.isEmpty() && consumer.deadLetterCount() == 0 ? consumer.floorSequence : 0);
    }

    private void unfile(ConsumerState consumer) {
        if (byId.remove(consumer.id) != null && !consumer.config.direct()) {
            listedCount--;
        }
        withStrays.remove(consumer);
        filters(consumer).forEach(filter -> byFilter.remove(filter, consumer));
    }

    /** Returns whether any consumer is to get the message. */
    boolean appended(long sequence, Slice subject) {
        if (byId.isEmpty()) {
            return false;
        }
        Matches<ConsumerState> matches = matcher.match(subject);
        boolean wanted = false;
        for (int i = 0; i < matches.size(); i++) {
            ConsumerState consumer = matches.get(i);
            if (sequence > consumer.deliveredSequence) {
                wanted = true;
                if (consumer.observer != null) {
                    consumer.observer.appended(sequence);
                }
            }
        }
        return wanted;
    }

    boolean anyMatches(Slice subject) {
        return !byId.isEmpty() && !matcher.match(subject).isEmpty();
    }

    void removed(long sequence, int subject) {
        for (int i = withStrays.size() - 1; i >= 0; i--) {
            ConsumerState consumer = withStrays.get(i);
            if (consumer.forget(sequence) && consumer.observer != null) {
                consumer.observer.wake();
            }
            if (!consumer.mayHaveStrays()) {
                withStrays.remove(i);
            }
        }
        // Without its subject the message matches nobody, and a recount follows.
        if (byId.isEmpty() || subject == SubjectTable.NONE) {
            return;
        }
        Matches<ConsumerState> matches = matching(subject);
        for (int i = 0; i < matches.size(); i++) {
            ConsumerState consumer = matches.get(i);
            boolean concernsIt =
                    consumer.dropHeld(sequence) || sequence > consumer.deliveredSequence || consumer.forget(sequence);
            if (concernsIt && consumer.observer != null) {
                consumer.observer.removed(sequence);
            }
        }
    }

    boolean anyNeeds(long sequence, int subject) {
        for (int i = 0; i < withStrays.size(); i++) {
            // A change of filters does not cancel a move.
            if (withStrays.get(i).isDeadLetter(sequence)) {
                return true;
            }
        }
        Matches<ConsumerState> matches = matching(subject);
        for (int i = 0; i < matches.size(); i++) {
            if (matches.get(i).needs(sequence)) {
                return true;
            }
        }
        return false;
    }

    /** Moves those who want nothing outside the filter up to its first message or, given 0, past the last of all. */
    void skipBelow(long first, String filter) {
        long through = first == 0 ? machine.messages.lastSequence() : first - 1;
        for (ConsumerState consumer : all()) {
            if (filters(consumer).stream().allMatch(own -> Subjects.isSubset(own, filter))) {
                consumer.skipThrough(through);
            }
        }
    }

    void reindexed() {
        all().forEach(ConsumerState::reindexed);
    }

    /** Wakes the consumer when more messages have become durable. */
    void wakeAtCommit(ConsumerState consumer) {
        if (!consumer.awaitsCommit) {
            consumer.awaitsCommit = true;
            awaitingCommit.add(consumer);
        }
    }

    void committed() {
        for (int i = 0; i < awaitingCommit.size(); i++) {
            ConsumerState consumer = awaitingCommit.get(i);
            consumer.awaitsCommit = false;
            if (consumer.observer != null) {
                consumer.observer.wake();
            }
        }
        awaitingCommit.clear();
    }

    private Matches<ConsumerState> matching(int subject) {
        return matcher.match(machine.messages.subjects().name(subject, name));
    }

    private static List<String> filters(ConsumerState consumer) {
        return consumer.config.filters().isEmpty() ? List.of(">") : consumer.config.filters();
    }

    void replay(int type, ByteSource in) {
        long id = in.getVarint();
        ConsumerState consumer = byId.get(id);
        if (type == Command.CONSUMER_CONFIG) {
            ConsumerState read = read(id, in);
            if (consumer == null) {
                add(read);
            } else {
                update(consumer, read.config);
            }
        } else if (consumer != null && type == Command.CONSUMER_DELETE) {
            delete(consumer);
        } else if (consumer != null) {
            consumer.replay(type, in);
        }
    }

    private ConsumerState read(long id, ByteSource in) {
        lastId = Math.max(lastId, id);
        return new ConsumerState(
                machine,
                id,
                in.getSizedText(),
                in.getVarint(),
                Json.read(in.getSized(new Slice()), ConsumerConfig.class, false));
    }

    void save(CheckpointWriter out) {
        ByteSink ids = out.section(Command.CONSUMER_IDS).putVarint(lastId);
        for (ConsumerState consumer : all()) {
            if (!consumer.logged) {
                continue;
            }
            ids.putVarint(consumer.id);
            if (out.isWhole() || !consumer.configSaved) {
                consumer.writeConfig(out.section(Command.CONSUMER_CONFIG));
            }
            if (out.isWhole() || !consumer.configSaved || !consumer.positionSaved) {
                consumer.writePosition(out::section);
            }
            consumer.configSaved = consumer.positionSaved = true;
        }
    }

    long savedBytes() {
        return all().stream()
                .filter(consumer -> consumer.logged)
                .mapToLong(each -> SAVED_BYTES_PER_CONSUMER
                        + (each.pending.size() + 2L * each.deadLetterCount()) * SAVED_BYTES_PER_PENDING
                        + (each.held == null ? 0 : each.held.savedBytes()))
                .sum();
    }

    /** Unlike replay, this has no effect on messages: the checkpoint has those as they came to be. */
    void restore(int type, ByteSource in) {
        if (type == Command.CONSUMER_IDS) {
            lastId = in.getVarint();
            LongOpenHashSet ids = new LongOpenHashSet();
            while (in.hasMore()) {
                ids.add(in.getVarint());
            }
            all().stream().filter(each -> !ids.contains(each.id)).toList().forEach(this::unfile);
        } else if (type == Command.CONSUMER_CONFIG) {
            ConsumerState read = read(in.getVarint(), in);
            ConsumerState earlier = byId.get(read.id);
            if (earlier != null) {
                unfile(earlier);
            }
            add(read);
        } else {
            replay(type, in);
        }
    }
}
