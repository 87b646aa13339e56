package io.millrace.sim.cluster;

import io.millrace.io.ByteSink;
import io.millrace.io.PeerLink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.sim.Simulation;
import java.util.List;

/** One server's end of the link and the route to another. The two open and close together. */
final class SimSocket implements PeerLink {
    final Run run;
    final SimRoute route;
    final SimNetwork.Way way;
    SimSocket other;

    /** When it last could have heard a ping. */
    long heardNanos;

    private final SimPipe frames;
    private final SimPipe messages;
    private final Shard reader;
    private boolean announced;
    private boolean closed;
    private boolean toldOfClosing;

    SimSocket(Simulation simulation, Run run, SimNetwork.Way way, Shard reader) {
        this.run = run;
        this.way = way;
        this.reader = reader;
        this.frames = new SimPipe(simulation, way);
        this.messages = new SimPipe(simulation, way);
        this.route = new SimRoute(run, messages);
        this.heardNanos = simulation.monotonicNanos();
    }

    void open(SimSocket otherEnd) {
        other = otherEnd;
        run.firstShard().execute(() -> {
            announced = true;
            route.open(otherEnd.route);
            run.links().opened(this);
        });
    }

    boolean isClosed() {
        return closed;
    }

    /** What it has sent still arrives. The other end learns nothing. */
    void close() {
        if (!closed) {
            closed = true;
            // Frames that have been read come first.
            reader.execute(() -> run.firstShard().execute(() -> {
                toldOfClosing = true;
                route.close();
                run.links().closed(this);
            }));
        }
    }

    /** Whether its server knows that it is closed. */
    boolean isGone() {
        return toldOfClosing;
    }

    /** The other end closes once it has all that was sent. */
    void closeInOrder() {
        close();
        frames.send(other::close);
    }

    void dropUnsent() {
        frames.clear();
        messages.clear();
    }

    void move() {
        frames.move();
        messages.move();
    }

    @Override
    public String server() {
        return other.run.name();
    }

    @Override
    public void send(Shard from, List<Slice> parts) {
        if (!closed) {
            ByteSink frame = new ByteSink(64);
            parts.forEach(frame::put);
            byte[] bytes = frame.toBytes();
            frames.send(bytes.length, () -> other.arrive(bytes));
        }
    }

    private void arrive(byte[] frame) {
        if (closed) {
            return;
        }
        // By way of the first shard, so that no frame overtakes the opening.
        run.firstShard()
                .execute(() -> reader.execute(() -> {
                    if (announced && !closed) {
                        run.links().received(this, frame);
                    }
                }));
    }

    @Override
    public long unsentBytes() {
        return way.isCrowded ? Long.MAX_VALUE : 0;
    }
}
