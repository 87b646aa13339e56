package io.millrace.sim.model;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** What a durable pull consumer should deliver. */
final class ConsumerModel {
    static final Duration ACK_WAIT = Duration.ofMinutes(30);

    final Map<String, Object> config;
    final TreeMap<Long, Pending> pending = new TreeMap<>();
    final TreeSet<Long> due = new TreeSet<>();

    List<String> filters;
    long delivered;
    /** False if it may have passed over later messages, which new filters would not go back for. */
    boolean standsAtLastDelivery;

    private final StreamModel stream;
    private long lastPerSubjectUpTo;
    private Set<Long> lasts = Set.of();

    record Pending(int deliveries, long deadlineNanos, String ackSubject) {}

    /** {@code start} is the sequence or the time that the deliver policy asks for, if it asks for one. */
    ConsumerModel(StreamModel stream, Map<String, Object> config, List<String> filters, long start) {
        this.stream = stream;
        this.config = config;
        this.filters = filters;
        List<Msg> matches =
                stream.messages.values().stream().filter(this::matches).toList();
        long next = stream.lastSequence + 1;
        long first = switch ((String) config.get("deliver_policy")) {
            case "new" -> next;
            case "last" ->
                matches.isEmpty() ? 0 : matches.get(matches.size() - 1).sequence();
            case "by_start_sequence" -> start;
            case "by_start_time" ->
                stream.messages.values().stream()
                        .filter(message -> message.timeNanos() >= start)
                        .mapToLong(Msg::sequence)
                        .findFirst()
                        .orElse(next);
            case "last_per_subject" -> {
                lastPerSubjectUpTo = stream.lastSequence;
                findLasts();
                yield lasts.stream().min(Long::compare).orElse(next);
            }
            default -> 0;
        };
        delivered = Math.max(first, stream.firstSequence()) - 1;
    }

    /** Each subject's last message is settled when the consumer is made, and again at each start. */
    void findLasts() {
        Map<String, Long> last = new HashMap<>();
        stream.messages.headMap(lastPerSubjectUpTo, true).values().stream()
                .filter(this::matches)
                .forEach(message -> last.put(message.subject(), message.sequence()));
        lasts = new HashSet<>(last.values());
    }

    boolean isLastPerSubject() {
        return config.get("deliver_policy").equals("last_per_subject");
    }

    boolean matches(Msg message) {
        return filters.isEmpty() || filters.stream().anyMatch(message::matches);
    }

    boolean needs(Msg message) {
        return matches(message) && (message.sequence() > delivered || pending.containsKey(message.sequence()));
    }

    /** What has yet to be delivered for the first time. */
    List<Msg> backlog() {
        return stream.messages.tailMap(delivered, false).values().stream()
                .filter(this::matches)
                .filter(message -> message.sequence() > lastPerSubjectUpTo || lasts.contains(message.sequence()))
                .toList();
    }

    /** Returns how many times the message has now been delivered. */
    int deliver(long sequence, String ackSubject, long nowNanos) {
        due.remove(sequence);
        delivered = Math.max(delivered, sequence);
        if (config.get("ack_policy").equals("none")) {
            stream.settled(sequence);
            return 1;
        }
        int deliveries = pending.containsKey(sequence) ? pending.get(sequence).deliveries + 1 : 1;
        pending.put(sequence, new Pending(deliveries, nowNanos + ACK_WAIT.toNanos(), ackSubject));
        return deliveries;
    }

    void acknowledge(long sequence) {
        long from = config.get("ack_policy").equals("all") ? 0 : sequence;
        for (long settled : List.copyOf(pending.subMap(from, sequence + 1).keySet())) {
            forget(settled);
            stream.settled(settled);
        }
    }

    void nak(long sequence, long nowNanos) {
        Pending before = pending.get(sequence);
        pending.put(sequence, new Pending(before.deliveries, nowNanos, before.ackSubject));
        due.add(sequence);
    }

    /** Takes the filters, unless the model cannot tell what would come of that. */
    void refilter(List<String> next) {
        List<String> before = filters;
        filters = next;
        if (!standsAtLastDelivery
                || !pending.keySet().stream().map(stream.messages::get).allMatch(this::matches)) {
            filters = before;
        }
    }

    void forget(long sequence) {
        pending.remove(sequence);
        due.remove(sequence);
    }

    void advanceTo(long nowNanos) {
        pending.forEach((sequence, waiting) -> {
            if (waiting.deadlineNanos <= nowNanos) {
                due.add(sequence);
            }
        });
    }
}
