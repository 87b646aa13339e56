package io.millrace.cluster.meta;

import io.millrace.jetstream.model.StorageType;
import io.millrace.jetstream.model.TierOptions;
import java.util.HashMap;
import java.util.Map;

/** What has been placed on each server. */
final class Loads {
    static final class Load {
        int streams;
        int replicatedStreams;
        /** The streams that it was chosen to lead. */
        int led;

        long fileBytes;
        long memoryBytes;

        long reserved(StorageType storage) {
            return storage == StorageType.FILE ? fileBytes : memoryBytes;
        }
    }

    private final Map<String, Load> byServer = new HashMap<>();

    Load of(String server) {
        return byServer.computeIfAbsent(server, added -> new Load());
    }

    void count(Assignment assignment, int sign) {
        long bytes = sign * TierOptions.reservedBytes(assignment.config());
        boolean inFiles = assignment.config().storage() == StorageType.FILE;
        for (String server : assignment.servers()) {
            Load load = of(server);
            load.streams += sign;
            load.replicatedStreams += assignment.servers().size() > 1 ? sign : 0;
            load.led += server.equals(assignment.servers().get(0)) ? sign : 0;
            load.fileBytes += inFiles ? bytes : 0;
            load.memoryBytes += inFiles ? 0 : bytes;
        }
    }
}
