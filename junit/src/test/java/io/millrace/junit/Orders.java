package io.millrace.junit;

import io.nats.client.Connection;
import io.nats.client.ErrorListener;
import io.nats.client.JetStreamOptions;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.StreamConfiguration;
import java.time.Duration;

/** What the tests do with the stream ORDERS. */
final class Orders {
    /** Only a failing test waits this long. */
    static final Duration PATIENCE = Duration.ofSeconds(20);

    static final JetStreamOptions PATIENT =
            JetStreamOptions.builder().requestTimeout(PATIENCE).build();

    private Orders() {}

    static Options.Builder options(String url) {
        return Options.builder()
                .server(url)
                .connectionTimeout(PATIENCE)
                .reconnectWait(Duration.ofMillis(10))
                .reconnectJitter(Duration.ofMillis(1))
                .maxReconnects(-1)
                .errorListener(new ErrorListener() {});
    }

    static Connection connect(String url) throws Exception {
        return Nats.connect(options(url).build());
    }

    static StreamConfiguration.Builder stream() {
        return StreamConfiguration.builder().name("ORDERS").subjects("orders.>");
    }

    static ConsumerConfiguration.Builder worker() {
        return ConsumerConfiguration.builder().durable("worker");
    }

    static void create(Connection nats, StreamConfiguration.Builder stream) throws Exception {
        nats.jetStreamManagement(PATIENT).addStream(stream.build());
    }

    static long place(Connection nats) throws Exception {
        return nats.jetStream(PATIENT).publish("orders.new", new byte[1]).getSeqno();
    }

    static long count(Connection nats, String stream) throws Exception {
        return nats.jetStreamManagement(PATIENT)
                .getStreamInfo(stream)
                .getStreamState()
                .getMsgCount();
    }
}
