package io.millrace.net;

import io.millrace.testing.WireMessage;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs each test with every connection on one shard, and again with them spread over three. */
@ParameterizedClass(name = "{0} shards")
@ValueSource(ints = {1, 3})
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class OnShards {
    @Parameter
    int shardCount;

    CoreServer server;

    CoreServer start(String config) {
        server = new CoreServer(shardCount, config);
        return server;
    }

    @AfterEach
    void stop() {
        server.close();
    }

    static List<String> texts(List<WireMessage> messages) {
        return messages.stream().map(WireMessage::text).toList();
    }
}
