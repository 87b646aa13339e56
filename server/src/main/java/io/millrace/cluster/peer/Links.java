package io.millrace.cluster.peer;

import io.millrace.io.PeerLink;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;

/** The links to the other servers, by name, shared by all who talk over them. Any thread may use it. */
public final class Links implements PeerLink.Listener {

    private static final long CROWDED_BYTES = 32 << 20;

    /** Whom a frame is for: its first byte. The order is part of the cluster's format. */
    public enum Channel {
        GROUPS,
        CALLS
    }

    /** Called on the first shard. */
    public interface Watcher {
        void found(String server);

        void lost(String server);
    }

    private static final Channel[] CHANNELS = Channel.values();

    private final String self;
    private final NavigableMap<String, PeerLink> open = new ConcurrentSkipListMap<>();
    private final Map<Channel, BiConsumer<String, byte[]>> receivers = new EnumMap<>(Channel.class);
    private final List<Watcher> watchers = new CopyOnWriteArrayList<>();

    public Links(String self) {
        this.self = self;
    }

    /** This server's name. */
    public String self() {
        return self;
    }

    /** Comes before any link opens. */
    public void serve(Channel channel, BiConsumer<String, byte[]> receiver) {
        receivers.put(channel, receiver);
    }

    public void watch(Watcher watcher) {
        watchers.add(watcher);
    }

    /** In order of name. */
    public Set<String> servers() {
        return open.keySet();
    }

    public boolean reaches(String server) {
        return server.equals(self) || open.containsKey(server);
    }

    /** Whether the server is so far behind with reading that whatever will be sent again anyway should be dropped. */
    public boolean isCrowded(String server) {
        PeerLink link = open.get(server);
        return link != null && link.unsentBytes() > CROWDED_BYTES;
    }

    /** Returns false, having sent nothing, if the server is out of reach. Otherwise it arrives, or the link closes. */
    public boolean send(Shard from, String server, List<Slice> parts) {
        PeerLink link = open.get(server);
        if (link == null) {
            return false;
        }
        link.send(from, parts);
        return true;
    }

    @Override
    public void opened(PeerLink link) {
        open.put(link.server(), link);
        watchers.forEach(watcher -> watcher.found(link.server()));
    }

    @Override
    public void received(PeerLink link, byte[] frame) {
        int channel = frame.length == 0 ? -1 : frame[0];
        BiConsumer<String, byte[]> receiver =
                channel >= 0 && channel < CHANNELS.length ? receivers.get(CHANNELS[channel]) : null;
        if (receiver != null) {
            receiver.accept(link.server(), frame);
        }
    }

    @Override
    public void closed(PeerLink link) {
        if (open.remove(link.server(), link)) {
            watchers.forEach(watcher -> watcher.lost(link.server()));
        }
    }
}
