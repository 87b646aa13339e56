package io.millrace.auth.operator;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Account;
import io.millrace.auth.Host;
import io.millrace.auth.Line;
import io.millrace.config.ResolverOptions;
import io.millrace.io.Sha256;
import io.millrace.io.Timer;
import io.millrace.jetstream.model.Json;
import io.millrace.jwt.InvalidJwt;
import io.millrace.protocol.Message;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Exchanges JWTs with other servers and with tools, in the system account, so that all come to hold the same. */
final class PeerSource implements Lookups.Source {
    /** Answered by one server. */
    private static final String PACK = "$SYS.REQ.CLAIMS.PACK";

    /** The same, answered by each. */
    private static final String SYNC = "$SYS.REQ.CLAIMS.SYNC";

    /** After a server appears, since the way back from it may open a little later. */
    private static final Duration SOON = Duration.ofMillis(250);

    private static final int QUICK_ROUNDS = 3;

    private final ResolverOptions.Folder options;
    private final TrustedAccounts trusted;
    private final Line line;
    private final Executor keeper;
    private final Timer nextRound;
    private int quickRoundsLeft;

    PeerSource(
            ResolverOptions.Folder options,
            TrustedAccounts trusted,
            Account system,
            Line line,
            Executor keeper,
            Host host) {
        this.options = options;
        this.trusted = trusted;
        this.line = line;
        this.keeper = keeper;
        this.nextRound = host.shard().newTimer(this::round);
        if (options.isFull()) {
            line.listen(lookup("*"), null, this::answerLookup);
            line.listen(PACK, "responder", this::answerPack);
            line.listen(SYNC, null, this::answerPack);
        }
        Runnable hurry = () -> host.shard().execute(() -> {
            quickRoundsLeft = QUICK_ROUNDS;
            nextRound.startWithin(SOON.toNanos());
        });
        system.watchInterest(SYNC, hurry);
        hurry.run();
    }

    private static String lookup(String key) {
        return "$SYS.REQ.ACCOUNT." + key + ".CLAIMS.LOOKUP";
    }

    @Override
    public CompletableFuture<Optional<String>> fetch(String key) {
        return line.request(lookup(key), Line.NOTHING, Line.NOTHING, options.timeout(), answer -> answer.length > 0)
                .thenApply(answer -> answer.map(bytes -> new String(bytes, UTF_8)));
    }

    private void answerLookup(Message request) {
        TrustedAccount account = trusted.find(request.subject().toString().split("\\.", -1)[3]);
        line.send(
                request.reply().toString(),
                account == null ? Line.NOTHING : account.jwt().text().getBytes(UTF_8));
    }

    /** Unless the asker holds the same, it gets each JWT as {@code KEY|JWT}. An empty message ends them. */
    private void answerPack(Message request) {
        String reply = request.reply().toString();
        byte[] theirs = request.payload().toBytes();
        keeper.execute(() -> {
            if (!Arrays.equals(theirs, digest())) {
                trusted.all()
                        .forEach(each ->
                                line.send(reply, (each.key() + "|" + each.jwt().text()).getBytes(UTF_8)));
            }
            line.send(reply, Line.NOTHING);
        });
    }

    private void round() {
        nextRound.restart(options.interval().toNanos());
        if (quickRoundsLeft > 0) {
            nextRound.startWithin(SOON.toNanos() << (QUICK_ROUNDS - --quickRoundsLeft));
        }
        keeper.execute(options.isFull() ? this::compareAll : this::refreshEach);
    }

    private void compareAll() {
        var unused = line.request(SYNC, Line.NOTHING, digest(), options.interval(), answer -> {
            String[] parts = new String(answer, UTF_8).split("\\|", 2);
            if (parts.length == 2) {
                keeper.execute(() -> merge(parts[0], parts[1]));
            }
            return false;
        });
    }

    private void refreshEach() {
        for (TrustedAccount held : trusted.all()) {
            var unused = fetch(held.key())
                    .thenAcceptAsync(found -> found.ifPresent(text -> merge(held.key(), text)), keeper);
        }
    }

    private void merge(String key, String text) {
        try {
            trusted.merge(key, text.strip());
        } catch (IOException | InvalidJwt e) {
            TrustedAccounts.warnOf(Json.quote(key), e);
        }
    }

    /** The same for the same JWTs in any order. */
    private byte[] digest() {
        byte[] sum = new byte[32];
        for (TrustedAccount account : trusted.all()) {
            byte[] one = Sha256.newDigest().digest(account.jwt().text().getBytes(UTF_8));
            for (int i = 0; i < sum.length; i++) {
                sum[i] ^= one[i];
            }
        }
        return sum;
    }
}
