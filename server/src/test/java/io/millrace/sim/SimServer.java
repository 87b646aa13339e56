package io.millrace.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.account.Mailboxes;
import io.millrace.config.AccountOptions;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Bucket;
import io.millrace.io.Shard;
import io.millrace.io.Worker;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.api.JetStreamParts;
import io.millrace.jetstream.api.StoppedStreams;
import io.millrace.store.Store;
import io.millrace.store.StoreSettings;
import io.millrace.store.tier.Tiering;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * The real JetStream on a simulated disk and threads. Each start draws its number of shards and the speed of each
 * worker from the seed, and takes the settings as they are then.
 */
public final class SimServer {
    public static final Path STORE = Path.of("/data/store");

    /** A few dozen small messages fill a segment, a journal file or a cache. */
    public static final StoreSettings.Sizes TINY = sizes(4096, 4096, 16 * 1024);

    private final Simulation simulation;
    private final SimDisk disk;
    private final SplittableRandom random;
    private final HeldWorker bucketRequests = new HeldWorker();
    private StoreSettings.Sizes sizes = TINY;
    private Duration syncInterval = Duration.ZERO;
    private JetStreamOptions.Encryption encryption;
    private List<Integer> workerMillis = List.of(1, 10, 100);
    private Bucket bucket;
    private StoreSettings settings;
    private int starts;
    private SimProcess process;
    private List<Shard> shards;
    private Mailboxes mailboxes;
    private Accounts accounts;
    private List<AccountOptions> others = List.of();
    private JetStream jetStream;
    private SimClient client;

    public SimServer(Simulation simulation) {
        this(simulation, new SimDisk(simulation.newRandom()));
    }

    public SimServer(Simulation simulation, SimDisk disk) {
        this.simulation = simulation;
        this.disk = disk;
        this.random = simulation.newRandom();
    }

    public static StoreSettings.Sizes sizes(int segmentBytes, int journalFileBytes, long cacheBytes) {
        return sizes(segmentBytes, journalFileBytes, 512 << 10, cacheBytes);
    }

    public static StoreSettings.Sizes sizes(int segmentBytes, int journalFileBytes, int floodBytes, long cacheBytes) {
        return new StoreSettings.Sizes(segmentBytes, journalFileBytes, floodBytes, 256 << 20, cacheBytes, 1);
    }

    /** A stopped server with the same settings, in another simulation and on another disk. */
    public SimServer twin(Simulation other, SimDisk otherDisk) {
        return new SimServer(other, otherDisk)
                .withSizes(sizes)
                .withKey(encryption)
                .withBucket(bucket)
                .withSyncInterval(syncInterval);
    }

    public SimServer withSizes(StoreSettings.Sizes next) {
        sizes = next;
        return this;
    }

    public SimServer withKey(JetStreamOptions.Encryption next) {
        encryption = next;
        return this;
    }

    public SimServer withBucket(Bucket next) {
        bucket = next;
        return this;
    }

    public HeldWorker bucketRequests() {
        return bucketRequests;
    }

    public SimServer withSyncInterval(Duration next) {
        syncInterval = next;
        return this;
    }

    /** Returns once it serves, or throws what kept it from starting. */
    public SimServer start() {
        try {
            simulation.await(beginStart());
            return this;
        } catch (RuntimeException e) {
            kill();
            throw e;
        }
    }

    public CompletableFuture<Void> beginStart() {
        return assemble("sim", account -> {}).start();
    }

    /** Makes a process whose JetStream is yet to be started. {@code prepare} sees the account while it is unused. */
    public JetStream assemble(String name, Consumer<Account> prepare) {
        process = simulation.newProcess(name);
        shards = process.newShards(random.nextInt(1, 4));
        mailboxes = new Mailboxes(shards);
        accounts = new Accounts(mailboxes, AccountOptions.SYSTEM, true);
        accounts.define(AccountOptions.plain(AccountOptions.SYSTEM, null));
        others.forEach(accounts::define);
        Account account = accounts.define(AccountOptions.plain(Account.GLOBAL, AccountOptions.JetStreamLimits.NONE));
        prepare.accept(account);
        client = newClient(account, "_INBOX." + name + "." + ++starts + ".");
        JetStreamOptions options = new JetStreamOptions(
                STORE,
                OptionalLong.empty(),
                OptionalLong.empty(),
                syncInterval,
                null,
                null,
                true,
                JetStreamOptions.Limits.DEFAULT,
                encryption,
                null);
        settings = new StoreSettings(
                options,
                disk,
                shards,
                worker(),
                worker(),
                worker(),
                worker(),
                random.split()::nextLong,
                sizes,
                bucket == null ? null : new Tiering(bucket, bucketRequests.around(worker())));
        jetStream = new JetStream(settings, accounts, name, name.toUpperCase(Locale.ROOT));
        return jetStream;
    }

    /** Those of the present run. */
    public Accounts accounts() {
        return accounts;
    }

    /** The accounts, beside {@code $G}, that each later start defines. */
    public SimServer withAccounts(AccountOptions... next) {
        others = List.of(next);
        return this;
    }

    public SimClient newClient(Account account, String inboxPrefix) {
        Shard shard = shards.get(random.nextInt(shards.size()));
        return new SimClient(account, shard, mailboxes.of(shard), inboxPrefix);
    }

    /** The stopped server's store as the tools open it, with that bucket or none. */
    public StoppedStreams openStopped(Bucket with, boolean salvage) {
        StoreSettings last = settings;
        SimProcess tool = simulation.newProcess();
        List<Shard> one = tool.newShards(1);
        Worker worker = tool.newWorker(Duration.ofMillis(1));
        StoppedStreams streams = new StoppedStreams(
                new StoreSettings(
                        last.options(),
                        last.disk(),
                        one,
                        worker,
                        worker,
                        worker,
                        worker,
                        last.random(),
                        last.sizes(),
                        with == null ? null : new Tiering(with, worker)),
                new Account(Account.GLOBAL, new Mailboxes(one)));
        simulation.await(streams.recover(salvage));
        return streams;
    }

    /** Those of the last start. */
    public StoreSettings settings() {
        return settings;
    }

    public SimProcess process() {
        return process;
    }

    public List<Shard> shards() {
        return shards;
    }

    /** The slowest that a worker's task may be: each worker of each start draws one of these. */
    public SimServer withWorkerMillis(List<Integer> next) {
        workerMillis = next;
        return this;
    }

    private Worker worker() {
        return process.newWorker(Duration.ofMillis(workerMillis.get(random.nextInt(workerMillis.size()))));
    }

    /** A clean stop, which must leave no file open. */
    public void stop() {
        simulation.await(jetStream.close());
        assertThat(disk.openFiles()).as("files left open").isZero();
        kill();
    }

    public void kill() {
        process.kill();
        disk.releaseFiles();
    }

    public void cutPower() {
        kill();
        disk.cutPower();
    }

    public Simulation simulation() {
        return simulation;
    }

    public SimDisk disk() {
        return disk;
    }

    /** The client of the present run. */
    public SimClient client() {
        return client;
    }

    public Store store() {
        return JetStreamParts.storeOf(jetStream);
    }

    public JetStream jetStream() {
        return jetStream;
    }

    /** The API's answer, which may be an error. */
    public JsonNode ask(String subject, Map<String, ?> body) {
        return simulation.await(client.api(subject, body));
    }

    /** The API's answer, which must be no error. */
    public JsonNode call(String subject, Map<String, ?> body) {
        JsonNode answer = ask(subject, body);
        assertThat(answer.get("error")).as(subject).isNull();
        return answer;
    }

    /** The stream's answer, which may be an error. */
    public JsonNode publish(String subject, String payload) {
        return simulation.await(client.request(subject, "", payload)).json();
    }
}
