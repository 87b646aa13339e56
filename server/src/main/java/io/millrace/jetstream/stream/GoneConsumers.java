package io.millrace.jetstream.stream;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.store.CheckpointWriter;
import io.millrace.store.StreamLog;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What became of a stream's last consumers. Ephemeral ones come and go all day, so they have a list of their own. */
final class GoneConsumers {
    static final int MOST_DURABLE = 256;
    static final int MOST_EPHEMERAL = 64;

    /** Stands where a consumer's id would. No consumer has it, so earlier releases pass over the record. */
    private static final int NO_CONSUMER = 0;

    private static final int SAVED_BYTES_EACH = 40;

    /** @param idleNanos the inactive threshold that it reached, or 0 if it was deleted on request */
    record Fate(long atNanos, long idleNanos, boolean wasDurable, boolean wasLogged) {}

    /** Oldest first. */
    private final Map<String, Fate> durable = new LinkedHashMap<>(0);

    private final Map<String, Fate> ephemeral = new LinkedHashMap<>(0);
    private boolean isSaved = true;

    @Nullable
    Fate find(String name) {
        Fate fate = durable.get(name);
        return fate != null ? fate : ephemeral.get(name);
    }

    /** It is logged only if the consumer was. */
    void add(ConsumerState consumer, long atNanos, long idleNanos, StreamLog log) {
        Fate fate = new Fate(atNanos, idleNanos, consumer.config.isDurable(), consumer.logged);
        if (fate.wasLogged) {
            write(consumer.name, fate, log.command(Command.CONSUMERS_GONE).putVarint(NO_CONSUMER));
        }
        file(consumer.name, fate);
    }

    private void file(String name, Fate fate) {
        durable.remove(name);
        ephemeral.remove(name);
        Map<String, Fate> list = fate.wasDurable ? durable : ephemeral;
        list.put(name, fate);
        if (list.size() > (fate.wasDurable ? MOST_DURABLE : MOST_EPHEMERAL)) {
            list.remove(list.keySet().iterator().next());
        }
        isSaved &= !fate.wasLogged;
    }

    private static void write(String name, Fate fate, ByteSink out) {
        out.putSized(name).putLong(fate.atNanos).putVarint(fate.idleNanos).putByte(fate.wasDurable ? 1 : 0);
    }

    /** A command or a section. */
    void read(ByteSource in) {
        in.getVarint();
        while (in.hasMore()) {
            file(in.getSizedText(), new Fate(in.getLong(), in.getVarint(), in.getByte() != 0, true));
        }
    }

    void save(CheckpointWriter out) {
        if (savedBytes() > 0 && (out.isWhole() || !isSaved)) {
            ByteSink section = out.section(Command.CONSUMERS_GONE).putVarint(NO_CONSUMER);
            for (Map<String, Fate> list : List.of(durable, ephemeral)) {
                list.forEach((name, fate) -> {
                    if (fate.wasLogged) {
                        write(name, fate, section);
                    }
                });
            }
        }
        isSaved = true;
    }

    long savedBytes() {
        return (long) (durable.size() + ephemeral.size()) * SAVED_BYTES_EACH;
    }
}
