package example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nats.client.Connection;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.web.reactive.function.client.WebClient;

/** The request goes through Spring's own Netty and Jackson, and the order through Millrace's. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class ShopTest {
    @Value("${local.server.port}")
    int port;

    @Autowired
    Connection nats;

    @Test
    void anOrderThatIsPostedIsInTheStream() throws Exception {
        Orders.Receipt receipt = WebClient.create("http://127.0.0.1:" + port)
                .post()
                .uri("/orders")
                .bodyValue(new Orders.Order("tea"))
                .retrieve()
                .bodyToMono(Orders.Receipt.class)
                .block();

        var stored = nats.jetStreamManagement().getMessage("ORDERS", receipt.number());
        assertThat(stored.getData()).asString(UTF_8).isEqualTo("tea");
    }
}
