package io.millrace.server;

import io.millrace.account.Accounts;
import io.millrace.config.AccountOptions;
import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.JetStreamOptions;
import io.millrace.io.Clock;
import io.millrace.io.Futures;
import io.millrace.io.LocalDisk;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.api.StreamLoad;
import io.millrace.jetstream.backup.ImportCheck;
import io.millrace.jetstream.backup.MessageTally;
import io.millrace.jetstream.backup.NatsStore;
import io.millrace.jetstream.backup.Remainder;
import io.millrace.jetstream.backup.StoredStream;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.StreamState;
import io.millrace.jetstream.stream.MessageSink;
import io.millrace.jetstream.stream.StreamSnapshot;
import io.millrace.net.Shards;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Converts a stopped nats-server's store, by running JetStream on ours with no listener. */
public final class StoreImport {
    private static final long PROGRESS_NANOS = Duration.ofSeconds(2).toNanos();
    private static final int MESSAGES_PER_LOOK_AT_CLOCK = 1024;

    private final Path source;
    private final JetStreamOptions target;
    private final @Nullable String into;
    private final Consumer<String> progress;

    /** {@code into} is null if streams keep their accounts. Each line of {@code progress} is for a person to read. */
    public StoreImport(Path source, JetStreamOptions target, @Nullable String into, Consumer<String> progress) {
        this.source = source;
        this.target = target;
        this.into = into;
        this.progress = progress;
    }

    /**
     * Imports each stream whole or not at all, and returns a line for each that failed.
     *
     * @param account the one account to import, or null for all
     * @param only the one stream to import, or null for all
     * @throws IOException if nothing was imported, with a message for the operator
     */
    public List<String> run(@Nullable String account, @Nullable String only) throws IOException {
        List<Path> streams = choose(account, only);
        refuseOverlap();
        List<String> failures = new ArrayList<>();
        Map<Path, StreamConfig> readable = new TreeMap<>();
        for (Path folder : streams) {
            try {
                readable.put(folder, NatsStore.open(folder).config());
            } catch (IOException e) {
                failures.add(failure(folder, e));
            }
        }
        if (readable.isEmpty()) {
            return failures;
        }
        try (Shards shards = new Shards(1, Clock.SYSTEM);
                LocalJetStream local = LocalJetStream.start(
                        target,
                        new LocalDisk(),
                        shards.all(),
                        accountsOf(readable.keySet(), shards),
                        "import",
                        "",
                        null)) {
            refuseTakenNames(local.service(), readable);
            int number = 0;
            for (Path folder : readable.keySet()) {
                try {
                    convert(local.service(), folder, "[" + ++number + "/" + readable.size() + "] " + nameOf(folder));
                } catch (IOException | ApiException | CompletionException e) {
                    failures.add(failure(folder, Futures.causeOf(e)));
                }
            }
        }
        return failures;
    }

    private Accounts accountsOf(Collection<Path> streams, Shards shards) {
        // No account has this name, so none is denied JetStream as the system's.
        Accounts accounts = new Accounts(shards.mailboxes(), "no.system", false);
        streams.forEach(
                folder -> accounts.define(AccountOptions.plain(nameOf(folder).account(), JetStreamLimits.NONE)));
        return accounts;
    }

    private String accountOf(Path streamFolder) {
        return into != null ? into : NatsStore.accountOf(streamFolder);
    }

    private StreamName nameOf(Path streamFolder) {
        return new StreamName(
                accountOf(streamFolder), streamFolder.getFileName().toString());
    }

    private List<Path> choose(@Nullable String account, @Nullable String only) throws IOException {
        SortedMap<String, List<Path>> accounts = new NatsStore(source).accounts();
        if (accounts.isEmpty()) {
            throw new IOException(source + " holds no streams of nats-server");
        }
        String listed = accounts.entrySet().stream()
                .map(each -> each.getKey() + " (" + each.getValue().size() + " stream(s))")
                .collect(Collectors.joining(", "));
        if (into != null && !into.matches("[^\\s.*>]+")) {
            throw new IOException("--into must be an account's name, without spaces, dots or wildcards");
        } else if (into != null && account == null && accounts.size() > 1) {
            throw new IOException("--into takes one account's streams; choose it with --account from: " + listed);
        }
        List<Path> streams = account == null
                ? accounts.values().stream().flatMap(List::stream).toList()
                : accounts.get(account);
        if (streams == null) {
            throw new IOException("account " + account + " has no streams in " + source + "; those that do: " + listed);
        }
        if (account != null && accounts.size() > 1) {
            progress.accept("Importing only account " + account + " of: " + listed);
        }
        List<Path> chosen = streams.stream()
                .filter(folder ->
                        only == null || folder.getFileName().toString().equals(only))
                .toList();
        if (chosen.isEmpty()) {
            throw new IOException("there is no stream " + only + " in " + source);
        }
        return chosen;
    }

    private void refuseOverlap() throws IOException {
        Path existing = target.storeDir();
        while (!Files.exists(existing)) {
            existing = Objects.requireNonNull(existing.getParent());
        }
        Path ours = existing.toRealPath()
                .resolve(existing.relativize(target.storeDir()))
                .normalize();
        Path theirs = source.toRealPath();
        if (ours.startsWith(theirs) || theirs.startsWith(ours)) {
            throw new IOException("the store folder " + target.storeDir() + " and the source " + source
                    + " must lie apart; name another with --store_dir");
        }
    }

    private void refuseTakenNames(JetStream jetStream, Map<Path, StreamConfig> wanted) throws IOException {
        Set<StreamName> taken = new HashSet<>();
        wanted.keySet().stream()
                .map(this::accountOf)
                .distinct()
                .forEach(account -> jetStream
                        .streams(account)
                        .join()
                        .forEach(stream -> taken.add(new StreamName(account, stream.name()))));
        List<String> clashes = wanted.entrySet().stream()
                .map(each ->
                        new StreamName(accountOf(each.getKey()), each.getValue().name()))
                .filter(taken::contains)
                .map(StreamName::toString)
                .toList();
        if (!clashes.isEmpty()) {
            throw new IOException(target.storeDir() + " already has the stream(s) " + String.join(", ", clashes)
                    + ", so nothing was imported; --stream imports a single one");
        }
    }

    private void convert(JetStream jetStream, Path folder, String label) throws IOException {
        Map<String, Long> sizes = NatsStore.sizesIn(folder);
        StoredStream stored = NatsStore.open(folder);
        if (stored.config().numReplicas() > 1) {
            progress.accept(label + ": it had " + stored.config().numReplicas() + " replicas, and now has one");
        }
        try (StreamLoad load = jetStream
                .load(accountOf(folder), stored.config().with(c -> c.numReplicas = 1))
                .join()) {
            MessageTally read = new MessageTally();
            MessageSink reading = reporting(label + ": read", read);
            Remainder rest = stored.read((sequence, timeNanos, subject, headers, payload) -> {
                reading.accept(sequence, timeNanos, subject, headers, payload);
                load.accept(sequence, timeNanos, subject, headers, payload);
            });
            load.complete(rest);
            if (!sizes.equals(NatsStore.sizesIn(folder))) {
                throw new IOException("its files changed while they were read; stop nats-server first");
            }
            MessageTally written = new MessageTally();
            StreamSnapshot result = load.readBack(reporting(label + ": checked", written));
            ImportCheck.compare(read.total(), rest, written.total(), result);
            StreamState state = load.finish(rest.created(), false).state();
            progress.accept(label + ": " + state.messages() + " message(s), " + state.bytes() + " bytes, sequences "
                    + state.firstSeq() + " to " + state.lastSeq() + ", " + state.consumerCount()
                    + " consumer(s), checked");
            if (state.messages() < read.count()) {
                progress.accept(label + ": its own limits and retention removed " + (read.count() - state.messages())
                        + " more that were in its files");
            }
            if (stored.hasStaleIndex()) {
                progress.accept(label + ": nats-server was not stopped cleanly, so messages that a limit had removed"
                        + " may be back, and a lost block would go unnoticed");
            }
        }
    }

    private MessageSink reporting(String label, MessageTally tally) {
        long[] due = {Clock.SYSTEM.monotonicNanos() + PROGRESS_NANOS};
        return (sequence, timeNanos, subject, headers, payload) -> {
            tally.accept(sequence, timeNanos, subject, headers, payload);
            if (tally.count() % MESSAGES_PER_LOOK_AT_CLOCK == 0 && Clock.SYSTEM.monotonicNanos() - due[0] > 0) {
                due[0] = Clock.SYSTEM.monotonicNanos() + PROGRESS_NANOS;
                progress.accept(label + " " + tally.count() + " messages, up to sequence " + sequence);
            }
        };
    }

    private String failure(Path folder, Throwable cause) {
        return "stream " + nameOf(folder) + " in " + folder + " was not imported: "
                + String.valueOf(cause.getMessage()).replaceFirst("^restore failed: ", "");
    }
}
