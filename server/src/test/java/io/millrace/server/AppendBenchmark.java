package io.millrace.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.account.Account;
import io.millrace.account.Accounts;
import io.millrace.bench.ShardPublisher;
import io.millrace.config.AccountOptions;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Clock;
import io.millrace.io.LocalDisk;
import io.millrace.net.Shards;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * One operation is one message taken from admission to its ack: journal record, sync, segment block and index, on the
 * real threads and disk, with checkpoints and compaction running. Only the socket and the parser are left out.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 700, timeUnit = MILLISECONDS)
@Measurement(iterations = 3, time = 700, timeUnit = MILLISECONDS)
public class AppendBenchmark {
    @Param({"128", "16384"})
    public int payloadBytes;

    @Param({"false", "true"})
    public boolean messageId;

    /** Whether each message replaces the last on its subject, as in a key-value bucket. */
    @Param({"false", "true"})
    public boolean subjectLimit;

    private Path folder;
    private Shards shards;
    private LocalJetStream jetStream;
    private ShardPublisher publisher;

    @Setup
    public void start() throws IOException {
        folder = Files.createTempDirectory("millrace-benchmark");
        shards = new Shards(1, Clock.SYSTEM);
        Accounts accounts = new Accounts(shards.mailboxes(), AccountOptions.SYSTEM, false);
        accounts.define(AccountOptions.plain(AccountOptions.SYSTEM, null));
        Account account = accounts.define(AccountOptions.plain(Account.GLOBAL, AccountOptions.JetStreamLimits.NONE));
        JetStreamOptions options = new JetStreamOptions(
                folder,
                OptionalLong.empty(),
                OptionalLong.empty(),
                Duration.ZERO,
                null,
                null,
                true,
                JetStreamOptions.Limits.DEFAULT,
                null,
                null);
        jetStream =
                LocalJetStream.start(options, new LocalDisk(), shards.all(), accounts, "benchmark", "BENCHMARK", null);
        publisher = new ShardPublisher(account, shards.all().get(0), payloadBytes, messageId);
        publisher.createStream(subjectLimit ? 1 : -1);
    }

    @Benchmark
    @OperationsPerInvocation(ShardPublisher.BATCH)
    public void append() throws InterruptedException {
        publisher.publishBatch();
    }

    @TearDown
    public void stop() throws IOException, InterruptedException {
        try {
            publisher.awaitAcks();
        } finally {
            jetStream.close();
            shards.close();
            new LocalDisk().delete(folder);
        }
    }
}
