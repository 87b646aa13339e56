package io.millrace.sim.model;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import tools.jackson.databind.JsonNode;

/** The actions of a stream's consumers. Each picks one of a few names, and creates the consumer if there is none. */
public final class ConsumerActions {
    public static final Action PULL = onConsumer("pull", 50, ConsumerActions::pull);
    public static final Action ACKNOWLEDGE = onConsumer("acknowledge", 50, ConsumerActions::acknowledge);
    public static final Action INFO = onConsumer("consumer info", 14, ConsumerActions::info);

    static final List<Action> ALL = List.of(
            PULL,
            ACKNOWLEDGE,
            INFO,
            onConsumer("change filters", 12, ConsumerActions::refilter),
            onConsumer("delete consumer", 8, ConsumerActions::delete));

    private ConsumerActions() {}

    private static Action onConsumer(
            String name, int weight, BiFunction<StreamDriver, String, CompletableFuture<?>> action) {
        return new Action(name, weight, on -> {
            int group = on.random.nextInt(StreamDriver.GROUPS);
            String consumer = "reader" + group;
            return on.model.consumers.containsKey(consumer) ? action.apply(on, consumer) : create(on, consumer, group);
        });
    }

    private static CompletableFuture<?> create(StreamDriver on, String name, int group) {
        boolean isQueue = on.model.rules.retention.equals("workqueue");
        List<String> starts = new ArrayList<>(List.of("all", "new", "last", "by_start_sequence", "by_start_time"));
        List<String> acks = new ArrayList<>(List.of("explicit", "explicit", "all"));
        if (!on.shape.crashProof()) {
            acks.add("none");
            starts.addAll(on.model.rules.retention.equals("limits") ? List.of("last_per_subject") : List.of());
        }
        String policy = isQueue ? "all" : on.oneOf(starts);
        Map<String, Object> config = new TreeMap<>(Map.of("durable_name", name, "deliver_policy", policy));
        config.put("ack_policy", isQueue ? "explicit" : on.oneOf(acks));
        if (!config.get("ack_policy").equals("none")) {
            config.put("ack_wait", ConsumerModel.ACK_WAIT.toNanos());
            config.put("max_ack_pending", -1);
        }
        long start = policy.equals("by_start_time") ? on.time() : on.sequence();
        if (policy.equals("by_start_time")) {
            config.put("opt_start_time", ReadActions.timestamp(start));
        } else if (policy.equals("by_start_sequence")) {
            config.put("opt_start_seq", start);
        }
        List<String> filters = isQueue
                ? List.of(on.name + ".group" + group + ".>")
                : policy.equals("last_per_subject") ? List.of(on.filter()) : filters(on);
        on.model.consumers.put(name, new ConsumerModel(on.model, config, filters, start));
        return put(on, name);
    }

    /** None, one, or up to six that do not overlap. */
    private static List<String> filters(StreamDriver on) {
        if (!on.oneIn(3)) {
            return on.oneIn(3) ? List.of() : List.of(on.filter());
        }
        List<String> filters = new ArrayList<>(List.of(on.name + ".group0.*"));
        for (int key = on.random.nextInt(5); key >= 0; key--) {
            filters.add(on.name + ".group1.key" + key);
        }
        return filters;
    }

    private static CompletableFuture<?> put(StreamDriver on, String name) {
        ConsumerModel consumer = on.model.consumers.get(name);
        consumer.config.put("filter_subjects", consumer.filters);
        return expectInfo(on, "CREATE", name, Map.of("stream_name", on.name, "config", new TreeMap<>(consumer.config)));
    }

    private static CompletableFuture<?> refilter(StreamDriver on, String name) {
        ConsumerModel consumer = on.model.consumers.get(name);
        if (!on.model.rules.retention.equals("workqueue") && !consumer.isLastPerSubject()) {
            consumer.refilter(filters(on));
            on.model.dropAllUnwanted();
        }
        return put(on, name);
    }

    private static CompletableFuture<?> info(StreamDriver on, String name) {
        return expectInfo(on, "INFO", name, Map.of());
    }

    private static CompletableFuture<?> expectInfo(StreamDriver on, String verb, String name, Map<String, ?> body) {
        ConsumerModel consumer = on.model.consumers.get(name);
        List<Integer> expected = List.of(consumer.backlog().size(), consumer.pending.size());
        return on.call(
                "CONSUMER." + verb + "." + on.name + "." + name,
                body,
                (JsonNode info) -> assertThat(List.of(
                                info.get("num_pending").asInt(),
                                info.get("num_ack_pending").asInt()))
                        .as("num_pending and num_ack_pending of %s", info)
                        .isEqualTo(expected));
    }

    private static CompletableFuture<?> delete(StreamDriver on, String name) {
        on.model.consumers.remove(name);
        on.model.dropAllUnwanted();
        return on.call("CONSUMER.DELETE." + on.name + "." + name, Map.of(), answer -> {});
    }

    private static CompletableFuture<?> pull(StreamDriver on, String name) {
        ConsumerModel consumer = on.model.consumers.get(name);
        int batch = on.random.nextInt(1, 2 * on.shape.mostInBurst());
        return on.client()
                .collect(
                        "$JS.API.CONSUMER.MSG.NEXT." + on.name + "." + name,
                        "",
                        SimClient.json(Map.of("batch", batch, "no_wait", true)),
                        replies -> replies.size() == batch || Snapshot.endInStatus(replies))
                .thenAccept(replies -> checkDeliveries(
                        on,
                        consumer,
                        batch,
                        replies.stream().filter(reply -> reply.status() == 0).toList()));
    }

    /** What is due again comes first, in any order, and then the backlog in the stream's. */
    private static void checkDeliveries(StreamDriver on, ConsumerModel consumer, int batch, List<Received> received) {
        List<Msg> backlog = consumer.backlog();
        assertThat(received.size())
                .as("deliveries by %s", consumer.config)
                .isEqualTo(Math.min(batch, consumer.due.size() + backlog.size()));
        Iterator<Msg> fresh = backlog.iterator();
        int remaining = backlog.size();
        consumer.standsAtLastDelivery = false;
        for (Received delivery : received) {
            long sequence = delivery.streamSequence();
            if (consumer.due.isEmpty()) {
                assertThat(sequence)
                        .as("%s", consumer.config)
                        .isEqualTo(fresh.next().sequence());
                consumer.standsAtLastDelivery = --remaining > 0;
            } else {
                assertThat(consumer.due).contains(sequence);
            }
            Msg stored = on.model.messages.get(sequence);
            assertThat(List.of(delivery.subject(), delivery.headers(), delivery.payload()))
                    .isEqualTo(List.of(stored.subject(), stored.headers(), stored.payload()));
            assertThat(delivery.remaining())
                    .as("remaining for %s", consumer.config)
                    .isEqualTo(remaining);
            assertThat(delivery.deliveries())
                    .as("deliveries")
                    .isEqualTo(consumer.deliver(sequence, delivery.reply(), on.now()));
        }
    }

    private static CompletableFuture<?> acknowledge(StreamDriver on, String name) {
        ConsumerModel consumer = on.model.consumers.get(name);
        CompletableFuture<?> all = completedFuture(null);
        for (int left = on.random.nextInt(1, 2 * on.shape.mostInBurst());
                left > 0 && !consumer.pending.isEmpty();
                left--) {
            long sequence = consumer.pending.ceilingKey(
                    on.random.nextLong(consumer.pending.firstKey(), consumer.pending.lastKey() + 1));
            String subject = consumer.pending.get(sequence).ackSubject();
            String verb = on.oneOf(List.of("+ACK", "+ACK", "+ACK", "+TERM", "-NAK"));
            if (verb.equals("-NAK")) {
                consumer.nak(sequence, on.now());
            } else {
                consumer.acknowledge(sequence);
            }
            all = CompletableFuture.allOf(
                    all,
                    on.expect(
                            on.client().request(subject, "", verb),
                            reply -> assertThat(reply.status()).isZero()));
        }
        return all;
    }
}
