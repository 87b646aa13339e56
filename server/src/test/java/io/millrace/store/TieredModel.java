package io.millrace.store;

import io.millrace.sim.model.Msg;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SplittableRandom;
import java.util.TreeMap;

/** What a tiered stream with limits should hold. Its subjects are {@code <name>.k<number>}. */
final class TieredModel {
    private static final List<Map<String, String>> TIERS = List.of(
            Map.of("millrace.local_bytes", "0"),
            Map.of("millrace.local_bytes", "4096"),
            Map.of("millrace.local_age", "1s"),
            Map.of("millrace.local_bytes", "8192", "millrace.local_age", "5s"));

    final String name;
    final NavigableMap<Long, Msg> messages = new TreeMap<>();
    final Map<Long, Msg> erased = new TreeMap<>();
    long lastSequence;

    private final SplittableRandom random;
    private final int subjects;
    private final int maxMsgs;
    private final int maxMsgsPerSubject;

    TieredModel(String name, SplittableRandom random) {
        this.name = name;
        this.random = random;
        this.subjects = random.nextBoolean() ? 4 : 40;
        this.maxMsgs = random.nextInt(3) == 0 ? random.nextInt(30, 150) : -1;
        this.maxMsgsPerSubject = List.of(-1, -1, 1, 12).get(random.nextInt(4));
    }

    /** Each call draws anew what has no bearing on the messages. */
    Map<String, ?> config() {
        return new TreeMap<>(Map.of(
                "name",
                name,
                "subjects",
                List.of(name + ".>"),
                "allow_direct",
                true,
                "duplicate_window",
                86_400_000_000_000L,
                "max_msgs",
                maxMsgs,
                "max_msgs_per_subject",
                maxMsgsPerSubject,
                "compression",
                random.nextInt(3) == 0 ? "s2" : "none",
                "metadata",
                new TreeMap<>(TIERS.get(random.nextInt(TIERS.size())))));
    }

    String subject() {
        return name + ".k" + random.nextInt(subjects);
    }

    /** Of a stored message, or 0. */
    long sequence() {
        Long sequence = messages.ceilingKey(random.nextLong(lastSequence + 1));
        return sequence == null ? 0 : sequence;
    }

    Msg publish() {
        lastSequence++;
        String payload = String.format("payload-%016x", random.nextLong()).repeat(random.nextInt(1, 12));
        Msg message =
                new Msg(lastSequence, 0, subject(), "NATS/1.0\r\nNats-Msg-Id: " + lastSequence + "\r\n\r\n", payload);
        messages.put(lastSequence, message);
        List<Msg> ofSubject = matching(message.subject());
        if (maxMsgsPerSubject > 0 && ofSubject.size() > maxMsgsPerSubject) {
            messages.remove(ofSubject.get(0).sequence());
        }
        if (maxMsgs > 0 && messages.size() > maxMsgs) {
            messages.pollFirstEntry();
        }
        return message;
    }

    /** An empty subject stands for all. */
    List<Msg> matching(String subject) {
        return messages.values().stream()
                .filter(message -> subject.isEmpty() || message.subject().equals(subject))
                .toList();
    }
}
