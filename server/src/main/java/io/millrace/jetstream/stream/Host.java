package io.millrace.jetstream.stream;

import io.millrace.config.JetStreamOptions;
import io.millrace.io.ByteSink;
import io.millrace.io.Nuid;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.Advisory;
import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.protocol.Message;
import io.millrace.store.JournalLane;
import io.millrace.store.ShardStore;
import io.millrace.store.StreamStorage;
import io.millrace.store.record.RecordView;
import java.util.Objects;
import java.util.random.RandomGenerator;

/** What one account's streams on one shard share. Its scratch objects hold nothing from one call into a stream to the next. */
public final class Host {
    static final Slice NOTHING = new Slice();

    final Shard shard;
    final Bus bus;
    final JetStreamOptions options;
    final RandomGenerator random;
    final Bus.Outlet outlet;
    private final Outbox outbox;
    private final JournalLane journal;
    final BatchBudget batchBudget;
    final AccountBudget budget;
    final AccountBudget.Meter meter;

    final Publish publish = new Publish();
    final TimedHeaders timedHeaders = new TimedHeaders();
    final RecordView record = new RecordView();
    final Message message = new Message();
    final ByteSink headers = new ByteSink(256);
    final ByteSink text = new ByteSink(256);
    final Slice headersView = new Slice();
    final Slice textView = new Slice();

    public Host(
            ShardStore store,
            Bus bus,
            JetStreamOptions options,
            RandomGenerator random,
            BatchBudget batchBudget,
            AccountBudget budget) {
        this.budget = budget;
        this.meter = budget.meterFor(store.shard().index());
        this.batchBudget = batchBudget;
        this.shard = store.shard();
        this.bus = bus;
        this.options = options;
        this.random = random;
        this.outlet = bus.newOutlet();
        this.journal = store.lane();
        this.outbox = new Outbox(journal, outlet);
    }

    public Shard shard() {
        return shard;
    }

    /** Whether the account has JetStream. Any thread may ask. */
    public boolean isEnabled() {
        return budget.isEnabled();
    }

    /** The JetStream domain, or an empty string. */
    public String domain() {
        return Objects.requireNonNullElse(options.domain(), "");
    }

    /** Announces an event, if anyone listens, once the journal batch has committed; with 0, at once. */
    public void advise(Advisory advisory, long awaitedBatch) {
        advise(advisory, outbox, awaitedBatch);
    }

    StreamStorage newStorage(ShardStore store, StreamConfig config) {
        return store.create(
                new StreamName(bus.accountName(), config.name()).toString(), config.storage() == StorageType.MEMORY);
    }

    /** Streams that log to the journal share one. */
    Outbox outboxFor(JournalLane lane) {
        return lane == journal ? outbox : new Outbox(lane, outlet);
    }

    void advise(Advisory advisory, Outbox via, long awaitedBatch) {
        Slice subject = Slice.of(advisory.subject());
        if (outlet.hasInterest(subject)) {
            via.send(awaitedBatch, subject, NOTHING, Slice.of(render(advisory)));
        }
    }

    public byte[] render(Advisory advisory) {
        return advisory.render(Nuid.next(random), shard.dataNow(), domain());
    }

    /** Sends a message from the server at once. */
    public void send(Slice subject, Slice headerBlock, Slice payload) {
        outbox.send(0, subject, headerBlock, payload);
    }
}
