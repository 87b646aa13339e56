package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nats.client.Connection;
import io.nats.client.JetStream;
import io.nats.client.JetStreamApiException;
import io.nats.client.api.StreamConfiguration;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Orders {
    record Order(String item) {}

    record Receipt(long number) {}

    private final JetStream jetStream;

    Orders(Connection nats) throws IOException, JetStreamApiException {
        StreamConfiguration stream =
                StreamConfiguration.builder().name("ORDERS").subjects("orders").build();
        nats.jetStreamManagement().addStream(stream);
        jetStream = nats.jetStream();
    }

    @PostMapping("/orders")
    CompletableFuture<Receipt> place(@RequestBody Order order) {
        byte[] item = order.item().getBytes(UTF_8);
        return jetStream.publishAsync("orders", item).thenApply(ack -> new Receipt(ack.getSeqno()));
    }
}
