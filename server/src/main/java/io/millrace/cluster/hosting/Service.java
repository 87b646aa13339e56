package io.millrace.cluster.hosting;

import io.millrace.cluster.meta.Assignment;
import io.millrace.jetstream.api.StreamHandle;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.stream.Host;
import io.millrace.jetstream.stream.Stream;
import io.millrace.jetstream.stream.StreamMachine;
import io.millrace.store.StateMachine;
import io.millrace.store.StreamStorage;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a {@link HostedStream} offers to clients: all of a stream, only its direct gets, or nothing. */
final class Service {
    /** Why it stops, which is what waiting clients are told. */
    enum Ending {
        SUCCESSION,
        SHUTDOWN,
        DELETION
    }

    private final HostedStreams all;
    private final HostedStream hosted;
    private final Host host;
    private @Nullable Stream stream;
    private @Nullable StreamHandle handle;
    private @Nullable Stream reader;
    private @Nullable StateMachine readersMachine;
    private long configVersion;
    private Ending ending = Ending.SUCCESSION;

    Service(HostedStreams all, HostedStream hosted, Host host) {
        this.all = all;
        this.hosted = hosted;
        this.host = host;
    }

    boolean isServing() {
        return stream != null;
    }

    boolean hasConfig(long version) {
        return stream != null && (configVersion >= version || stream.storage().failure() != null);
    }

    void start(StreamStorage storage, Assignment assignment, int term) {
        StreamMachine machine = (StreamMachine) storage.machine();
        boolean isNew = !machine.isConfigured()
                && storage.guard(() -> machine.begin(assignment.config(), assignment.createdNanos()));
        Stream started = new Stream(machine, host, hosted);
        stream = started;
        configVersion = 0;
        started.start();
        if (isNew) {
            started.announceCreation();
        }

        handle = new StreamHandle(
                assignment.name(), machine.config(), host.shard(), CompletableFuture.completedFuture(started));
        all.serving(hosted, handle, assignment.generation().number(), term);
    }

    /** An assignment that is not known to be the latest might undo what an earlier leader has applied. */
    void configure(Assignment assignment, boolean isLatest) {
        Stream serving = stream;
        if (serving == null || configVersion == assignment.version()) {
            return;
        }
        StreamConfig wanted = assignment.config();
        if (serving.config().equals(wanted) || (isLatest && serving.storage().guard(() -> serving.apply(wanted)))) {
            configVersion = assignment.version();
        }
    }

    void reconsiderOrigin() {
        if (stream != null) {
            stream.reconsiderOrigin();
        }
    }

    void withdraw() {
        if (stream != null) {
            stream.withdraw();
        }
    }

    void setEnding(Ending next) {
        ending = next;
    }

    /** What a deletion has to say must not wait for a commit, so that comes only with {@link #stop}. */
    void stopTakingOn() {
        if (ending != Ending.DELETION) {
            stop();
        }
    }

    void stop() {
        Stream stopping = stream;
        if (stopping == null || handle == null) {
            return;
        }
        stream = null;
        all.notServing(hosted, handle);
        switch (ending) {
            case SUCCESSION -> stopping.closeForSuccessor();
            case SHUTDOWN -> stopping.close();
            case DELETION -> stopping.closeAsDeleted();
        }
    }

    void abandonCalls() {
        if (handle != null) {
            handle.abandonCalls();
            handle = null;
        }
    }

    /** A follower answers direct gets if the stream allows any replica to. */
    void readIf(StreamStorage storage, boolean isFollowing) {
        StreamMachine machine = (StreamMachine) storage.machine();
        boolean reads = isFollowing
                && machine.config().allowDirect()
                && machine.config().readsFromAnyReplica()
                && !storage.isHollow()
                && !storage.replica().isAhead();
        if (reader != null && (!reads || !machine.equals(readersMachine))) {
            reader.closeForSuccessor();
            reader = null;
            readersMachine = null;
        }
        if (reads && reader == null) {
            reader = new Stream(machine, host, hosted);
            readersMachine = machine;
            reader.startReading();
        }
    }

    @Nullable
    Stream inspect(StreamStorage storage) {
        StreamMachine machine = (StreamMachine) storage.machine();
        if (storage.isStopped() || !machine.isConfigured()) {
            return null;
        }
        return stream != null ? stream : new Stream(machine, host, hosted);
    }
}
