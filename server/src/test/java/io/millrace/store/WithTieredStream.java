package io.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sim.HeldWorker;
import io.millrace.sim.SimBucket;
import io.millrace.sim.SimClient;
import io.millrace.sim.SimClient.Received;
import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import tools.jackson.databind.JsonNode;

/** For tests of reading a stream S that is mostly in the bucket. Each fails if a shard calls the bucket. */
abstract class WithTieredStream {
    static final int MESSAGES = 300;

    final StoreScenario store = new StoreScenario(Long.getLong("sim.seed", 1));
    final Simulation simulation = store.simulation;
    final SimBucket bucket = new SimBucket();
    final HeldWorker requests = store.server.bucketRequests();

    /** The keys that were downloaded since the stream {@link #settle}d. */
    final List<String> fetched = new ArrayList<>();

    private final List<String> blockingCallers = new ArrayList<>();

    @AfterEach
    void noShardHasWaitedForTheBucket() {
        assertThat(blockingCallers).isEmpty();
    }

    final void start(Map<String, ?> settings) {
        bucket.observe((call, key, hasHadEffect) -> {
            if (call == SimBucket.Call.GET && hasHadEffect) {
                fetched.add(key);
            }
            blockingCallers.addAll(StackWalker.getInstance()
                    .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                            .filter(name -> name.startsWith("io.millrace.jetstream.")
                                    || name.equals(TieredReads.class.getName()))
                            .toList()));
        });
        store.server.withBucket(bucket).withWorkerMillis(List.of(1, 10)).start();
        Map<String, Object> config = new TreeMap<>(settings);
        config.put("metadata", Map.of("millrace.local_bytes", "4KB"));
        store.addStream("S", config);
    }

    final void startAndFill() {
        start(Map.of());
        fill();
    }

    final void fill() {
        store.fill("S", MESSAGES);
        settle();
    }

    /** Until all that is due is in the bucket, and nothing of it in the cache. */
    final void settle() {
        runFor(40);
        assertThat(bucket.objects()).hasSizeGreaterThan(5);
        fetched.clear();
    }

    final void runFor(int seconds) {
        simulation.runFor(Duration.ofSeconds(seconds));
    }

    final JsonNode get(Map<String, ?> request) {
        return store.server.ask("STREAM.MSG.GET.S", request);
    }

    final Received directGet(Map<String, ?> request) {
        return simulation.await(store.server.client().request("$JS.API.DIRECT.GET.S", "", SimClient.json(request)));
    }

    /** The messages, and the status that ends them. */
    final CompletableFuture<List<Received>> beginBatch(Map<String, ?> request) {
        return store.server
                .client()
                .collect(
                        "$JS.API.DIRECT.GET.S",
                        "",
                        SimClient.json(request),
                        all -> last(all).status() != 0);
    }

    final String payloadOf(long sequence) {
        return store.acked("S").get(sequence).payload();
    }

    static List<String> payloads(List<Received> replies) {
        return replies.stream()
                .filter(reply -> reply.status() == 0)
                .map(Received::payload)
                .toList();
    }

    final List<String> payloadsFrom(long first) {
        return store.acked("S").tailMap(first, true).keySet().stream()
                .map(this::payloadOf)
                .toList();
    }

    static Received last(List<Received> replies) {
        return replies.get(replies.size() - 1);
    }
}
