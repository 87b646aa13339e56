package io.millrace.jetstream.backup;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.jetstream.model.ConsumerConfig;
import io.millrace.jetstream.model.DeliverPolicy;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.jetstream.stream.MessageSink;
import io.millrace.jetstream.stream.SavedConsumer;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.HexFormat;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A stream in nats-server's own files, in a folder or out of a tar. A failure names the file that is at fault. */
public final class StoredStream {
    private static final String META = "meta.inf";
    private static final String INDEX = "msgs/index.db";

    private final StreamFiles files;
    private final StreamConfig config;
    private final @Nullable Timestamp created;
    private final BlockIndex index = new BlockIndex();
    private long last;
    private long lastTimeNanos;

    /** What a meta file has besides a config. */
    record Meta(@Nullable Timestamp created) {}

    private interface Reading {
        void run() throws IOException;
    }

    private interface Parser<T> {
        T parse(byte[] content) throws IOException;
    }

    StoredStream(StreamFiles files) throws IOException {
        this.files = files;
        if (files.has("meta.key")) {
            throw new IOException("it is encrypted. Start nats-server with its key, and move the stream with"
                    + " `nats stream backup` and `nats stream restore`");
        }
        this.config = parse(META, content -> Input.json(content, StreamConfig.class));
        this.created = checkMeta("", config.name());
    }

    public StreamConfig config() {
        return config;
    }

    /** Whether the index was older than the blocks, as after a crash. Known once the stream has been {@link #read}. */
    public boolean hasStaleIndex() {
        return last > index.last;
    }

    /** Hands on the messages that are not deleted. It may be called once. */
    public Remainder read(MessageSink sink) throws IOException {
        Map<String, SavedConsumer> consumers = readConsumers();
        readIndex();
        last = index.last;
        lastTimeNanos = index.lastTimeNanos;
        SortedSet<Long> blocks = numbered(".blk");
        // A tombstone lies in a later block than its message, so the blocks are read twice.
        for (long block : blocks) {
            inFile(blockName(block), () -> noteDeletions(block));
        }
        blocks.addAll(index.ranges.keySet());
        for (long block : blocks) {
            inFile(blockName(block), () -> readMessages(block, sink));
        }
        return new Remainder(last, Math.max(0, lastTimeNanos), consumers, created);
    }

    private void readIndex() throws IOException {
        if (files.has(INDEX)) {
            inFile(INDEX, () -> index.readWhole(files.readAll(INDEX), new KeyedHash(config.name())));
            return;
        }
        for (long block : numbered(".idx")) {
            String name = "msgs/" + block + ".idx";
            inFile(name, () -> index.readPart(block, files.readAll(name)));
        }
    }

    private void noteDeletions(long block) throws IOException {
        try (BlockReader records = open(block)) {
            while (records.next()) {
                if (records.isTombstone() || records.isErased()) {
                    records.verify();
                    index.deleted.add(records.sequence());
                }
                if (records.sequence() > last) {
                    last = records.sequence();
                    lastTimeNanos = records.timeNanos();
                }
            }
        }
    }

    private void readMessages(long block, MessageSink sink) throws IOException {
        BlockIndex.Range range = index.ranges.getOrDefault(block, new BlockIndex.Range(1, 0));
        long expected = Math.max(1, Math.max(range.first(), index.first));
        long first = expected;
        if (files.has(blockName(block))) {
            try (BlockReader records = open(block)) {
                while (records.next()) {
                    records.verify();
                    long sequence = records.sequence();
                    if (sequence >= first && !index.deleted.contains(sequence)) {
                        requireDeleted(expected, Math.min(sequence - 1, range.last()));
                        expected = sequence + 1;
                        sink.accept(sequence, records.timeNanos(), records.subject, records.headers, records.payload);
                    }
                }
            }
        }
        requireDeleted(expected, range.last());
    }

    /** Limits remove messages without a trace, so only an index that is up to date shows that one is missing. */
    private void requireDeleted(long from, long through) throws IOException {
        for (long sequence = from; sequence <= through && !hasStaleIndex(); sequence++) {
            if (!index.deleted.contains(sequence)) {
                throw new IOException("message " + sequence + " is missing");
            }
        }
    }

    private Map<String, SavedConsumer> readConsumers() throws IOException {
        Map<String, SavedConsumer> consumers = new TreeMap<>();
        long heapBytes = 0;
        TreeSet<String> names = new TreeSet<>();
        for (Map.Entry<String, Long> file : files.sizes().entrySet()) {
            Matcher known = StreamFiles.KNOWN.matcher(file.getKey());
            if (known.matches() && known.group(1) != null) {
                names.add(known.group(1));
                heapBytes += file.getValue() * (file.getKey().endsWith(".dat") ? ConsumerFile.HEAP_PER_BYTE : 1);
            }
        }
        if (heapBytes > Input.MAX_ITEM_BYTES) {
            throw new IOException("its consumers are too large for the memory that is available");
        }
        for (String name : names) {
            String folder = "obs/" + name + "/";
            Timestamp since = checkMeta(folder, config.name() + "/" + name);
            ConsumerConfig settings = parse(folder + META, content -> Input.json(content, ConsumerConfig.class));
            SavedConsumer.State state = files.has(folder + "o.dat")
                    ? parse(folder + "o.dat", ConsumerFile::read)
                    : ConsumerFile.read(new byte[0]);
            consumers.put(name, corrected(new SavedConsumer(settings, state, since)));
        }
        return consumers;
    }

    /** Version 2.9, known by its index files, counts the first message of an unused last-per-subject consumer as sent. */
    private SavedConsumer corrected(SavedConsumer consumer) {
        SavedConsumer.Position delivered = consumer.state().delivered();
        long floor = consumer.state().ackFloor().streamSeq();
        boolean isAhead = consumer.config().deliverPolicy() == DeliverPolicy.LAST_PER_SUBJECT
                && delivered.consumerSeq() == 0
                && delivered.streamSeq() > floor
                && !numbered(".idx").isEmpty();
        return isAhead ? consumer.at(delivered.streamSeq() - 1, floor) : consumer;
    }

    /** Returns when the stream or consumer was created. */
    private @Nullable Timestamp checkMeta(String folder, String hashKey) throws IOException {
        byte[] sum = parse(folder + "meta.sum", content -> HexFormat.of().parseHex(new String(content, US_ASCII)));
        return parse(folder + META, content -> {
                    if (sum.length != KeyedHash.BYTES
                            || !new KeyedHash(hashKey)
                                    .add(content, 0, content.length)
                                    .matches(sum, 0)) {
                        throw new IOException("it has the wrong checksum");
                    }
                    return Input.json(content, Meta.class);
                })
                .created();
    }

    private SortedSet<Long> numbered(String ending) {
        return files.sizes().keySet().stream()
                .filter(name -> name.endsWith(ending))
                .map(name -> Long.parseLong(name.substring("msgs/".length(), name.length() - ending.length())))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private BlockReader open(long block) throws IOException {
        return new BlockReader(files, blockName(block), new KeyedHash(config.name() + "-" + block));
    }

    private static String blockName(long block) {
        return "msgs/" + block + ".blk";
    }

    private <T> T parse(String name, Parser<T> parser) throws IOException {
        try {
            return parser.parse(files.readAll(name));
        } catch (IOException | IndexOutOfBoundsException | IllegalArgumentException e) {
            throw fault(name, e);
        }
    }

    private static void inFile(String name, Reading reading) throws IOException {
        try {
            reading.run();
        } catch (IOException | IndexOutOfBoundsException | ArithmeticException e) {
            throw fault(name, e);
        }
    }

    private static IOException fault(String name, Exception cause) {
        String reason = cause instanceof FileSystemException
                ? "it cannot be read (" + cause.getClass().getSimpleName() + ")"
                : cause instanceof IOException ? cause.getMessage() : "it is corrupt";
        return new IOException(name + ": " + reason, cause);
    }
}
