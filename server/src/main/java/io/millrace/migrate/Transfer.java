package io.millrace.migrate;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.client.MessageReader;
import io.millrace.jetstream.model.Migration.Range;
import io.millrace.jetstream.model.StoredMessage;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.StreamState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** Makes the copy hold what the origin holds. It reads by gets, which change nothing there, whatever the retention. */
final class Transfer {
    private static final int MOST_STORES = 2048;
    private static final long LONGEST_DELETED_LIST = 1_000_000;
    /** How many entries of a list of deleted sequences cost as much as one get. */
    private static final long DELETED_PER_GET = 200;

    private final Api api;
    private final String name;
    private final Copy copy;

    Transfer(Api origin, String name, Copy copy) {
        this.api = origin;
        this.name = name;
        this.copy = copy;
    }

    /** The copy has every message through that sequence that the origin still has. */
    record Progress(long through, long copied) {}

    private record Store(Api.Call call, int bytes) {}

    Progress catchUp() {
        long previous = copy.info().state().lastSeq();
        long through = api.stream(name).state().lastSeq();
        if (previous > through) {
            throw new ClientException(
                    "the copy is ahead of the origin, which has lost messages; abort and start again");
        }
        Queue<Store> stores = new ArrayDeque<>();
        long copied = 0;
        long bytes = 0;
        for (MessageReader reader = new MessageReader(api, name, previous + 1, through); reader.hasMore(); ) {
            for (StoredMessage message : reader.read()) {
                int size = lengthOf(message);
                stores.add(new Store(copy.store(previous, message), size));
                previous = message.seq();
                copied++;
                for (bytes += size; stores.size() > MOST_STORES || bytes > MessageReader.BYTES_IN_FLIGHT / 4; ) {
                    Store oldest = stores.remove();
                    oldest.call.await();
                    bytes -= oldest.bytes;
                }
            }
        }
        stores.forEach(store -> store.call.await());
        return new Progress(through, copied);
    }

    private static int lengthOf(StoredMessage message) {
        return (message.hdrs() == null ? 0 : message.hdrs().length)
                + (message.data() == null ? 0 : message.data().length);
    }

    /** Removes from the copy what the origin no longer has, and returns the origin's state from after that was read. */
    StreamState trim(long through) {
        StreamState state = api.stream(name).state();
        if (gapsIn(state)
                <= Math.min(LONGEST_DELETED_LIST, DELETED_PER_GET * (state.messages() + MessageReader.MOST_GETS))) {
            state = api.ask("STREAM.INFO." + name, Map.of("deleted_details", true))
                    .read(StreamInfo.class)
                    .state();
            if (state.deleted().size() == gapsIn(state)) {
                copy.trim(through, listedAsGone(state));
                return state;
            }
        }
        copy.trim(through, foundGone(through));
        return api.stream(name).state();
    }

    private static long gapsIn(StreamState state) {
        return state.messages() == 0 ? 0 : state.lastSeq() - state.firstSeq() + 1 - state.messages();
    }

    private static List<Range> listedAsGone(StreamState state) {
        List<Range> gone = new ArrayList<>();
        gone.add(new Range(0, state.messages() == 0 ? state.lastSeq() : state.firstSeq() - 1));
        for (long sequence : state.deleted()) {
            Range latest = gone.get(gone.size() - 1);
            if (sequence == latest.last() + 1) {
                gone.set(gone.size() - 1, new Range(latest.first(), sequence));
            } else {
                gone.add(new Range(sequence, sequence));
            }
        }
        return gone;
    }

    private List<Range> foundGone(long through) {
        List<Range> gone = new ArrayList<>();
        long next = 1;
        for (MessageReader reader = new MessageReader(api, name, 1, through); reader.hasMore(); ) {
            for (StoredMessage message : reader.read()) {
                if (message.seq() > next) {
                    gone.add(new Range(next, message.seq() - 1));
                }
                next = message.seq() + 1;
            }
        }
        gone.add(new Range(next, through));
        return gone;
    }
}
