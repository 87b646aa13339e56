package io.millrace.migrate;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.jetstream.model.ConsumerInfo;
import io.millrace.jetstream.model.SourceInfo;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamState;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * The migration of one stream. Its phase is read from the two servers, so any step can be cut short and run again. The
 * origin is parked only while the copy is marked as switching, and the copy is promoted only while the origin is parked.
 */
final class Move {
    enum Phase {
        NEW,
        COPYING,
        SWITCHING,
        MOVED,
        BLOCKED
    }

    private static final int MOST_ROUNDS = 8;
    private static final long SHORT_TAIL = 200;
    private static final Duration MIRROR_POLL = Duration.ofMillis(100);
    private static final int MIRROR_PATIENCE_POLLS = 50;

    final String name;
    final Origin origin;
    final Copy copy;
    private final Servers servers;
    private final Transfer transfer;

    Move(Servers servers, String name, int replicas) {
        this.name = name;
        this.servers = servers;
        this.origin = new Origin(servers, name);
        this.copy = new Copy(servers, name, replicas);
        this.transfer = new Transfer(servers.origin(), name, copy);
    }

    /** The two streams at about one moment. */
    record Standing(StreamInfo origin, @Nullable StreamInfo copy) {
        Phase phase() {
            if (obstacle() != null) {
                return Phase.BLOCKED;
            }
            if (copy == null) {
                return Phase.NEW;
            }
            return !copy.config().isArriving() ? Phase.MOVED : Copy.isSwitching(copy) ? Phase.SWITCHING : Phase.COPYING;
        }

        @Nullable
        String obstacle() {
            boolean parked = Origin.isParked(origin.config());
            if (copy == null) {
                return parked ? "it has been moved away from the origin, but not to this Millrace" : null;
            }
            if (copy.config().isArriving()) {
                return Copy.isOf(origin, copy) ? null : "the origin's stream was created anew; abort and start again";
            }
            boolean sameMirror = origin.config().mirror() != null
                    && origin.config().mirror().equals(copy.config().mirror());
            return parked || sameMirror ? null : "Millrace has a stream of that name, and the origin's is in use too";
        }
    }

    Standing standing() {
        return new Standing(origin.info(), copy.find());
    }

    /** Creates the copy if need be, and brings it close to the origin. */
    void start() {
        Standing now = standing();
        if (now.phase() != Phase.NEW && now.phase() != Phase.COPYING) {
            return;
        }
        servers.checkLinkLeadsTo(now.origin);
        copy.stage(origin.rawConfig(), now.origin.created(), false);
        if (copy.isFedByMirror(now.origin.config())) {
            awaitMirror(now.origin.state().lastSeq());
        }
        Transfer.Progress progress = transfer.catchUp();
        transfer.trim(progress.through());
        // A rehearsal: a consumer that Millrace refuses is better found now than in the switch.
        copy.adopt(origin.consumersToCarry());
    }

    /** What a mirror that stalls leaves out is read by gets. */
    private void awaitMirror(long sequence) {
        long reached = -1;
        for (int idle = 0; idle < MIRROR_PATIENCE_POLLS; idle++) {
            StreamInfo info = copy.info();
            SourceInfo mirror = info.mirror();
            if (info.state().lastSeq() >= sequence || mirror == null || (mirror.active() >= 0 && mirror.lag() == 0)) {
                return;
            }
            idle = info.state().lastSeq() > reached ? 0 : idle;
            reached = info.state().lastSeq();
            Api.sleep(MIRROR_POLL);
        }
    }

    /** Leaves as little as it can for the switch, while everything still runs at the origin. */
    void approach() {
        start();
        for (int round = 0; round < MOST_ROUNDS && transfer.catchUp().copied() > SHORT_TAIL; ) {
            round++;
        }
    }

    /** How a switch went. Publishers were refused during the pause. */
    record Switched(long messages, long lastSequence, int consumers, long unacknowledged, Duration pause) {}

    /** If this fails, the origin goes back into service, unless it cannot be told that the copy is not promoted. */
    Switched switchOver(Duration drain) {
        Standing before = standing();
        ObjectNode config = configInService(before);
        boolean mayBePromoted = before.phase() == Phase.SWITCHING;
        try {
            origin.pauseConsumers(drain);
            StreamInfo paused = origin.info();
            transfer.catchUp();
            copy.advanceSources(paused);
            long began = System.nanoTime();
            freeze(before, config);
            long through = transfer.catchUp().through();
            // Positions come first: a job that is acknowledged in between is then trimmed, and not left behind.
            origin.pauseConsumers(Duration.ZERO);
            List<ConsumerInfo> consumers = origin.consumersToCarry();
            StreamInfo staged = trimAndCheck(through);
            copy.adopt(consumers);
            mayBePromoted = true;
            copy.promote(config, staged);
            return new Switched(
                    staged.state().messages(),
                    through,
                    consumers.size(),
                    consumers.stream().mapToLong(ConsumerInfo::numAckPending).sum(),
                    Duration.ofNanos(System.nanoTime() - began));
        } catch (ClientException failure) {
            throw new ClientException(failure.getMessage() + "; " + recover(before, config, mayBePromoted));
        }
    }

    ObjectNode configInService(Standing now) {
        return Origin.isParked(now.origin.config())
                ? Copy.savedConfig(Objects.requireNonNull(now.copy))
                : origin.rawConfig();
    }

    /** A mirror takes nothing from clients, and goes on from any sequence, so it needs no parking. */
    void freeze(Standing before, ObjectNode config) {
        copy.stage(config, before.origin.created(), true);
        if (before.origin.config().mirror() == null) {
            origin.park(config);
        }
    }

    private StreamInfo trimAndCheck(long through) {
        StreamState wanted = transfer.trim(through);
        StreamInfo staged = copy.info();
        long newer = wanted.lastSeq() - through;
        if (staged.state().messages() + newer < wanted.messages()) {
            throw new ClientException(
                    "the copy has %d message(s) and the origin %d, so it must be aborted and made anew"
                            .formatted(staged.state().messages(), wanted.messages()));
        }
        return staged;
    }

    private String recover(Standing before, ObjectNode config, boolean mayBePromoted) {
        try {
            thaw(before, config, mayBePromoted);
        } catch (ClientException e) {
            return "the stream may be out of service until `finish` or `abort` is run (" + e.getMessage() + ")";
        }
        try {
            copy.stage(config, before.origin.created(), false);
            return "the origin is in service again";
        } catch (ClientException e) {
            return "the origin is in service again, but Millrace needs `finish` or `abort` to be run";
        }
    }

    private void thaw(Standing before, ObjectNode config, boolean mayBePromoted) {
        if (mayBePromoted) {
            // This follows any promotion that is under way, and is then refused.
            copy.stage(config, before.origin.created(), true);
        }
        if (Origin.isParked(origin.info().config())) {
            origin.unpark(config);
        }
        origin.resumeConsumers();
    }

    /** Puts the origin back as it was, and deletes the copy. Returns whether there was one that is not promoted. */
    boolean abort() {
        Standing now = standing();
        if (now.copy == null || !now.copy.config().isArriving()) {
            return false;
        }
        if (Copy.isOf(now.origin, now.copy)) {
            thaw(now, configInService(now), Copy.isSwitching(now.copy));
        }
        copy.delete();
        return true;
    }
}
