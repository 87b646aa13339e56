package io.millrace.sim.model;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** What a stream should do, said as plainly as possible: a sorted map of messages, and no thought for cost. */
public final class StreamModel {
    static final String MSG_ID = "Nats-Msg-Id";
    static final String ROLLUP = "Nats-Rollup";
    static final String INCREMENT = "Nats-Incr";

    public final TreeMap<Long, Msg> messages = new TreeMap<>();
    public final StreamRules rules;

    final TreeMap<String, ConsumerModel> consumers = new TreeMap<>();
    /** Oldest first, whether or not the messages are still stored. */
    final Map<String, Msg> byId = new LinkedHashMap<>();

    final TimedModel timed = new TimedModel(this);

    long lastSequence;
    long bytes;

    private final Map<String, TreeSet<Long>> bySubject = new HashMap<>();
    private long lastTimeNanos;
    /** A copy on which a batch is tried has no consumers, and must not drop messages for that. */
    private boolean isTrial;

    /** The answer to a publish; a refusal has no sequence. */
    record Outcome(long sequence, boolean duplicate) {
        static final Outcome REFUSED = new Outcome(0, false);
    }

    StreamModel(StreamRules rules) {
        this.rules = rules;
    }

    Outcome publish(Msg message, long nowNanos) {
        return offer(counted(message, lastOf(message.subject())), nowNanos);
    }

    /** Stores all of them and returns the last sequence, or none and 0. */
    long publishAll(List<Msg> batch, long nowNanos) {
        Map<String, Msg> lasts = new HashMap<>();
        List<Msg> counted = batch.stream()
                .map(next -> lasts.compute(
                        next.subject(), (subject, last) -> counted(next, last != null ? last : lastOf(subject))))
                .toList();
        StreamModel trial = new StreamModel(rules);
        trial.isTrial = true;
        trial.lastSequence = lastSequence;
        trial.byId.putAll(byId);
        messages.values().forEach(trial::add);
        counted.forEach(message -> trial.offer(message, nowNanos));
        if (trial.lastSequence != lastSequence + batch.size()) {
            return 0;
        }
        counted.forEach(message -> offer(message, nowNanos));
        return lastSequence;
    }

    private Msg counted(Msg message, Msg last) {
        if (!rules.counts) {
            return message;
        }
        BigInteger before = new BigInteger(last == null ? "0" : last.payload().replaceAll("[^-0-9]", ""));
        BigInteger total = before.add(new BigInteger(message.header(INCREMENT)));
        return new Msg(message.subject(), message.headers(), "{\"val\":\"" + total + "\"}");
    }

    boolean isTooLarge(Msg message) {
        return exceeds(message.headers().length() + message.payload().length(), rules.maxMsgSize);
    }

    private Outcome offer(Msg message, long nowNanos) {
        if (isTooLarge(message)) {
            return Outcome.REFUSED;
        }
        Msg original = byId.get(message.header(MSG_ID));
        if (original != null && nowNanos - original.timeNanos() < rules.duplicateWindow.toNanos()) {
            return new Outcome(original.sequence(), true);
        }
        if (!admits(message) || !timed.admits(message)) {
            return Outcome.REFUSED;
        }
        lastTimeNanos = nextTime(nowNanos);
        store(message.storedAs(++lastSequence, lastTimeNanos));
        return new Outcome(lastSequence, false);
    }

    long nextTime(long nowNanos) {
        return Math.max(nowNanos, lastTimeNanos + 1);
    }

    /** The subject's last message, or null. */
    Msg lastOf(String subject) {
        return sequencesOf(subject).isEmpty()
                ? null
                : messages.get(sequencesOf(subject).last());
    }

    private boolean admits(Msg message) {
        long size = message.accountedBytes(rules.isInMemory());
        if (!rules.discardNew) {
            return !exceeds(size, rules.maxBytes);
        }
        SortedSet<Long> siblings = sequencesOf(message.subject());
        if (!exceeds(siblings.size() + 1, rules.maxMsgsPerSubject)) {
            return !exceeds(messages.size() + 1, rules.maxMsgs) && !exceeds(bytes + size, rules.maxBytes);
        }
        long displaced = messages.get(siblings.first()).accountedBytes(rules.isInMemory());
        return !(rules.discardNewPerSubject && message.header(ROLLUP).isEmpty())
                && (size <= displaced || !exceeds(bytes + size, rules.maxBytes));
    }

    private void store(Msg message) {
        add(message);
        timed.stored(message);
        if (!message.header(MSG_ID).isEmpty()) {
            byId.remove(message.header(MSG_ID));
            byId.put(message.header(MSG_ID), message);
        }
        if (message.header(ROLLUP).equals("all")) {
            purge(">", message.sequence(), 0);
        } else if (message.header(ROLLUP).equals("sub") || rules.maxMsgsPerSubject == 1) {
            limitSubject(message.subject(), 1);
        }
        dropIfUnwanted(message.sequence());
        limitSubject(message.subject(), rules.maxMsgsPerSubject);
        limitStream();
    }

    void add(Msg message) {
        messages.put(message.sequence(), message);
        bySubject.computeIfAbsent(message.subject(), none -> new TreeSet<>()).add(message.sequence());
        bytes += message.accountedBytes(rules.isInMemory());
    }

    boolean remove(long sequence) {
        Msg message = messages.remove(sequence);
        if (message == null) {
            return false;
        }
        bySubject.get(message.subject()).remove(sequence);
        bySubject.remove(message.subject(), new TreeSet<Long>());
        bytes -= message.accountedBytes(rules.isInMemory());
        timed.removed(sequence);
        consumers.values().forEach(consumer -> consumer.forget(sequence));
        return true;
    }

    /** Returns how many messages went. */
    int purge(String filter, long below, long keep) {
        if (filter.equals(">")) {
            lastSequence = Math.max(lastSequence, below - 1);
        }
        consumers.values().forEach(consumer -> consumer.standsAtLastDelivery = false);
        List<Msg> matches = matching(filter);
        List<Msg> purged = matches.stream()
                .limit(Math.max(0, matches.size() - keep))
                .filter(message -> below == 0 || message.sequence() < below)
                .toList();
        purged.forEach(message -> remove(message.sequence()));
        return purged.size();
    }

    /** Takes up changed rules. */
    void reconfigure(long nowNanos) {
        List.copyOf(bySubject.keySet()).forEach(subject -> limitSubject(subject, rules.maxMsgsPerSubject));
        limitStream();
        dropAllUnwanted();
        advanceTo(nowNanos);
    }

    /** Does what timers do. */
    void advanceTo(long nowNanos) {
        timed.advanceTo(nowNanos);
        messages.values().stream()
                .takeWhile(each -> !rules.maxAge.isZero() && nowNanos - each.timeNanos() >= rules.maxAge.toNanos())
                .filter(each -> !TimedModel.isImmortal(each))
                .toList()
                .forEach(each -> remove(each.sequence()));
        consumers.values().forEach(consumer -> consumer.advanceTo(nowNanos));
    }

    /** A consumer is done with the message. */
    void settled(long sequence) {
        if (rules.retention.equals("workqueue")) {
            remove(sequence);
        }
        dropIfUnwanted(sequence);
    }

    void dropAllUnwanted() {
        List.copyOf(messages.keySet()).forEach(this::dropIfUnwanted);
    }

    private void dropIfUnwanted(long sequence) {
        Msg message = messages.get(sequence);
        if (message != null
                && !isTrial
                && rules.retention.equals("interest")
                && consumers.values().stream().noneMatch(consumer -> consumer.needs(message))) {
            remove(sequence);
        }
    }

    private void limitSubject(String subject, long most) {
        while (exceeds(sequencesOf(subject).size(), most)) {
            remove(sequencesOf(subject).first());
        }
    }

    private void limitStream() {
        while (exceeds(messages.size(), rules.maxMsgs) || exceeds(bytes, rules.maxBytes)) {
            remove(messages.firstKey());
        }
    }

    List<Msg> matching(String filter) {
        List<Msg> matches = new ArrayList<>(messages.values());
        matches.removeIf(message -> !message.matches(filter));
        return matches;
    }

    /** The oldest message's sequence, or the next to be given out. */
    long firstSequence() {
        return messages.isEmpty() ? lastSequence + 1 : messages.firstKey();
    }

    boolean hasMessagesForNoConsumer() {
        return !consumers.isEmpty()
                && messages.values().stream()
                        .anyMatch(message ->
                                consumers.values().stream().noneMatch(consumer -> consumer.matches(message)));
    }

    int subjectCount() {
        return bySubject.size();
    }

    private SortedSet<Long> sequencesOf(String subject) {
        return bySubject.getOrDefault(subject, new TreeSet<>());
    }

    private static boolean exceeds(long value, long limit) {
        return limit > 0 && value > limit;
    }
}
