package example;

import io.millrace.Millrace;
import io.nats.client.Connection;
import io.nats.client.Nats;
import java.io.IOException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Spring closes both beans as the application stops, the client first. */
@SpringBootApplication
public class Shop {
    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    /** With {@code storeDir}, the orders would outlive the application. */
    @Bean
    Millrace millrace() {
        return Millrace.builder().name("shop").maxMemoryStore(16 << 20).start();
    }

    @Bean
    Connection nats(Millrace server) throws IOException, InterruptedException {
        return Nats.connect(server.clientUrl());
    }
}
