package io.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.nats.client.Connection;
import io.nats.client.ConsumerContext;
import io.nats.client.IterableConsumer;
import io.nats.client.JetStream;
import io.nats.client.KeyValue;
import io.nats.client.Message;
import io.nats.client.Nats;
import io.nats.client.ObjectStore;
import io.nats.client.Options;
import io.nats.client.StreamContext;
import io.nats.client.Subscription;
import io.nats.client.api.AckPolicy;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.KeyValueConfiguration;
import io.nats.client.api.ObjectStoreConfiguration;
import io.nats.client.api.PublishAck;
import io.nats.client.api.StreamConfiguration;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/**
 * The client of the benchmark driver's jnats workloads. Its arguments are the server's URL, the load, the payload size
 * and the seed. It prints a line once it is ready. Then, for each line of input, it works for that many microseconds and
 * prints the number of operations. A wrong answer ends it.
 */
public final class JnatsClient {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final int IN_FLIGHT_BYTES = 4 << 20;
    private static final int STREAM_BYTES = 1 << 30;
    private static final int KEYS = 1000;
    private static final int OBJECTS = 8;
    private static final String NAME = "load";

    /** Does a little work, and returns the number of operations once all of them are confirmed. */
    private interface Step {
        int run() throws Exception;
    }

    private final Connection near;
    private final Connection far;
    private final byte[] filler;
    private final int window;
    private final SplittableRandom random;
    private long next;

    private JnatsClient(Connection near, Connection far, int size, long seed) {
        this.near = near;
        this.far = far;
        this.filler = new byte[size];
        this.window = Math.min(4096, Math.max(1, IN_FLIGHT_BYTES / size));
        this.random = new SplittableRandom(seed);
        random.nextBytes(filler);
    }

    public static void main(String[] args) throws Exception {
        Options options = Options.builder().server(args[0]).noReconnect().build();
        try (Connection near = Nats.connect(options);
                Connection far = Nats.connect(options)) {
            Step step = new JnatsClient(near, far, Integer.parseInt(args[2]), Long.parseUnsignedLong(args[3]))
                    .prepare(args[1]);
            System.out.println(0);
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String micros = input.readLine(); micros != null; micros = input.readLine()) {
                long end = System.nanoTime() + 1000 * Long.parseLong(micros);
                long operations = 0;
                do {
                    operations += step.run();
                } while (System.nanoTime() - end < 0);
                System.out.println(operations);
            }
        }
    }

    private Step prepare(String load) throws Exception {
        return switch (load) {
            case "pubsub" -> publishAndSubscribe();
            case "request" -> request();
            case "publish" -> publishToStream();
            case "consume" -> consume();
            case "kv-put" -> putKeys(newBucket());
            case "kv-get" -> getKeys(newBucket());
            case "object-put" -> putObjects(newObjectStore());
            case "object-get" -> getObjects(newObjectStore());
            default -> throw new IllegalArgumentException("unknown load " + load);
        };
    }

    private Step publishAndSubscribe() throws Exception {
        Subscription subscription = far.subscribe(NAME);
        far.flush(PATIENCE);
        return () -> {
            for (int i = 0; i < window; i++) {
                near.publish(NAME, payload(next + i));
            }
            for (int i = 0; i < window; i++) {
                expectMessage(subscription.nextMessage(PATIENCE), next++);
            }
            return window;
        };
    }

    private Step request() throws Exception {
        far.createDispatcher(request -> far.publish(request.getReplyTo(), request.getData()))
                .subscribe(NAME);
        far.flush(PATIENCE);
        return () -> {
            expectMessage(near.request(NAME, payload(next), PATIENCE), next++);
            return 1;
        };
    }

    private Step publishToStream() throws Exception {
        near.jetStreamManagement()
                .addStream(StreamConfiguration.builder()
                        .name(NAME)
                        .subjects(NAME)
                        .maxBytes(STREAM_BYTES)
                        .build());
        JetStream jetStream = near.jetStream();
        ArrayDeque<CompletableFuture<PublishAck>> acks = new ArrayDeque<>();
        return () -> {
            for (int i = 0; i < window; i++) {
                acks.add(jetStream.publishAsync(NAME, payload(next + i)));
            }
            while (!acks.isEmpty()) {
                expectEqual(acks.remove().get(PATIENCE.toSeconds(), SECONDS).getSeqno(), ++next, "sequence");
            }
            return window;
        };
    }

    /** Each step reads and acknowledges the whole stream with a new consumer. */
    private Step consume() throws Exception {
        Step publish = publishToStream();
        while (next < 12L * window) {
            publish.run();
        }
        int stored = Math.toIntExact(next);
        StreamContext stream = near.getStreamContext(NAME);
        return () -> {
            ConsumerContext consumer = stream.createOrUpdateConsumer(ConsumerConfiguration.builder()
                    .ackPolicy(AckPolicy.Explicit)
                    .build());
            try (IterableConsumer messages = consumer.iterate()) {
                for (int n = 0; n < stored; n++) {
                    Message message = messages.nextMessage(PATIENCE);
                    expectMessage(message, n);
                    if (n < stored - 1) {
                        message.ack();
                    } else {
                        message.ackSync(PATIENCE);
                    }
                }
            }
            expectEqual(consumer.getConsumerInfo().getAckFloor().getStreamSequence(), stored, "ack floor");
            stream.deleteConsumer(consumer.getConsumerName());
            return stored;
        };
    }

    private KeyValue newBucket() throws Exception {
        near.keyValueManagement()
                .create(KeyValueConfiguration.builder().name(NAME).build());
        return near.keyValue(NAME);
    }

    private Step putKeys(KeyValue bucket) {
        return () -> {
            expectEqual(bucket.put("key" + next % KEYS, payload(next)), ++next, "revision");
            return 1;
        };
    }

    private Step getKeys(KeyValue bucket) throws Exception {
        Step put = putKeys(bucket);
        while (next < KEYS) {
            put.run();
        }
        return () -> {
            int key = random.nextInt(KEYS);
            expectPayload(bucket.get("key" + key).getValue(), key);
            return 1;
        };
    }

    private ObjectStore newObjectStore() throws Exception {
        near.objectStoreManagement()
                .create(ObjectStoreConfiguration.builder(NAME).build());
        return near.objectStore(NAME);
    }

    private Step putObjects(ObjectStore store) {
        return () -> {
            expectEqual(store.put("object" + next % OBJECTS, payload(next++)).getSize(), filler.length, "size");
            return 1;
        };
    }

    private Step getObjects(ObjectStore store) throws Exception {
        Step put = putObjects(store);
        while (next < OBJECTS) {
            put.run();
        }
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        return () -> {
            int object = random.nextInt(OBJECTS);
            content.reset();
            store.get("object" + object, content);
            expectPayload(content.toByteArray(), object);
            return 1;
        };
    }

    private byte[] payload(long number) {
        return ByteBuffer.wrap(filler.clone()).putLong(number).array();
    }

    private void expectMessage(Message message, long number) {
        expectPayload(Objects.requireNonNull(message, "a message is missing").getData(), number);
    }

    private void expectPayload(byte[] payload, long number) {
        expectEqual(ByteBuffer.wrap(payload).getLong(), number, "message");
        if (!Arrays.equals(payload, Long.BYTES, payload.length, filler, Long.BYTES, filler.length)) {
            throw new IllegalStateException("message " + number + " is corrupt");
        }
    }

    private static void expectEqual(long actual, long expected, String what) {
        if (actual != expected) {
            throw new IllegalStateException("got " + what + " " + actual + ", want " + expected);
        }
    }
}
