package io.millrace.cluster;

import io.millrace.cluster.meta.Assignment;
import io.millrace.cluster.meta.MetaGroup;
import io.millrace.cluster.meta.Owner;
import io.millrace.cluster.peer.Operation;
import io.millrace.config.AccountOptions;
import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.io.Timer;
import io.millrace.jetstream.api.Dispatcher;
import io.millrace.jetstream.api.Route;
import io.millrace.jetstream.model.ClusterInfo;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.PeerInfo;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamName;
import io.millrace.store.StreamStorage;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A restore is loaded as a plain stream on one of the servers that will hold it, and then adopted. On the first shard. */
final class Restores {
    private static final Operation<Forwarded, Dispatcher.Answer> RESTORE =
            new Operation<>("restore", Forwarded.CODEC, Forwarded.ANSWER_CODEC);
    private static final Operation<InAccount, Dispatcher.Answer> RESTORE_IN_ACCOUNT = new Operation<>(
            "restore-in-account", new Operation.Codec<>(InAccount::write, InAccount::read), Forwarded.ANSWER_CODEC);
    private static final long REVIEW_NANOS = Duration.ofMillis(20).toNanos();
    /** How long the last replicas are waited for once a majority has the stream. */
    private static final long STRAGGLERS_NANOS = Duration.ofSeconds(1).toNanos();

    private static final long PATIENCE_NANOS = Duration.ofHours(1).toNanos();

    private record InAccount(String account, Forwarded request) {
        Slice write() {
            return new ByteSink(256)
                    .putSized(account)
                    .put(Forwarded.CODEC.write().apply(request))
                    .viewIn(new Slice());
        }

        static InAccount read(Slice bytes) {
            ByteSource in = new ByteSource(bytes);
            return new InAccount(in.getSizedText(), Forwarded.CODEC.read().apply(in.getRest(new Slice())));
        }
    }

    private final Wiring wiring;
    private final MetaGroup meta;

    Restores(Wiring wiring) {
        this.wiring = wiring;
        this.meta = wiring.meta();
    }

    /** Given a lone server's route. The chunks find whichever server listens for them. */
    Route route(Route local) {
        wiring.calls().serve(RESTORE, (origin, request) -> load(local, AccountOptions.GLOBAL, request, origin));
        wiring.calls().serve(RESTORE_IN_ACCOUNT, (origin, call) -> load(local, call.account, call.request, origin));
        return new Route(local.pattern(), local.type(), request -> {
            StreamConfig saved = request.configToRestore();
            Owner owner = Owner.of(request.tenant());
            Forwarded forwarded = new Forwarded(0, local.pattern(), request.message());
            return meta.sync()
                    .thenCompose(synced -> meta.checkFormatFor(owner.account()))
                    .thenCompose(allowed -> {
                        List<String> servers =
                                wiring.assigner().place(wiring.assigner().admit(owner, saved), List.of(), Set.of());
                        String loader = servers.contains(wiring.self()) ? wiring.self() : servers.get(0);
                        return request.streamName().isGlobal()
                                ? wiring.calls().call(loader, RESTORE, forwarded)
                                : wiring.calls()
                                        .call(loader, RESTORE_IN_ACCOUNT, new InAccount(owner.account(), forwarded));
                    })
                    .thenApply(List::of);
        });
    }

    private CompletableFuture<Dispatcher.Answer> load(Route local, String account, Forwarded request, String origin) {
        Dispatcher dispatcher = wiring.tenants().of(account).dispatcher();
        return meta.sync()
                .thenCompose(synced -> dispatcher.answer(local, request.message(), origin))
                .thenCompose(answer ->
                        wiring.infos().fabric().interestKnownEverywhere().thenApply(known -> answer));
    }

    CompletableFuture<StreamInfo> adopt(StreamStorage restored) {
        StreamName name = restored.streamName();
        return wiring.hosted()
                .strays()
                .adopt(restored)
                .thenCompose(adopted -> new Spreading(meta.directory().named(name)).begin());
    }

    /** The wait for a restored stream's replicas. */
    private final class Spreading {
        private final Assignment adopted;
        private final CompletableFuture<StreamInfo> done = new CompletableFuture<>();
        private final Timer review = wiring.shard().newTimer(this::review);
        private final long beganNanos = now();
        private long lackedMajorityNanos = beganNanos;

        Spreading(Assignment adopted) {
            this.adopted = adopted;
        }

        CompletableFuture<StreamInfo> begin() {
            review();
            return done;
        }

        private void review() {
            var unused = wiring.streams().info(adopted).whenCompleteAsync(this::judge, wiring.shard());
        }

        private void judge(@Nullable StreamInfo info, @Nullable Throwable failure) {
            Assignment stream = meta.directory().find(adopted.id());
            if (stream == null) {
                done.completeExceptionally(ErrorCode.STREAM_RESTORE.exception("the stream has been deleted"));
                return;
            }
            int majority = stream.servers().size() / 2 + 1;
            ClusterInfo group = info == null ? null : info.cluster();
            if (group == null || copies(group, stream.servers()) < majority) {
                lackedMajorityNanos = now();
            } else if (group.desired() == null || now() - lackedMajorityNanos > STRAGGLERS_NANOS) {
                done.complete(info);
                return;
            }
            if (stream.servers().stream().filter(meta.roster()::isOnline).count() < majority
                    || now() - beganNanos > PATIENCE_NANOS) {
                done.completeExceptionally(ErrorCode.STREAM_RESTORE.exception(
                        "the stream is stored, but not yet on a majority of its servers"));
            } else if (failure != null && !StreamCalls.isRefusal(failure, ErrorCode.CLUSTER_NOT_AVAIL)) {
                done.completeExceptionally(failure);
            } else {
                review.restart(REVIEW_NANOS);
            }
        }

        private static long copies(ClusterInfo group, List<String> servers) {
            Stream<String> followers =
                    group.replicas().stream().filter(PeerInfo::current).map(PeerInfo::name);
            return Stream.concat(Stream.of(group.leader()), followers)
                    .filter(servers::contains)
                    .count();
        }

        private long now() {
            return wiring.shard().clock().monotonicNanos();
        }
    }
}
