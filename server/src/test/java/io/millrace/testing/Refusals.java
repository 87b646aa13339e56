package io.millrace.testing;

import io.nats.client.Connection;
import io.nats.client.ErrorListener;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** A jnats client that is refused sits out its whole connection timeout. This hears the refusal as it comes. */
public final class Refusals {
    private Refusals() {}

    /** The server's error, or else the client's exception. It is "admitted" if there was neither. */
    public static String of(Options.Builder options) {
        CompletableFuture<String> outcome = new CompletableFuture<>();
        Options heard = options.errorListener(new ErrorListener() {
                    @Override
                    public void errorOccurred(Connection connection, String error) {
                        outcome.complete(error);
                    }
                })
                .build();
        Thread client = new Thread(() -> {
            try {
                Nats.connect(heard).close();
                outcome.complete("admitted");
            } catch (IOException | InterruptedException e) {
                outcome.complete(e.toString());
            }
        });
        client.start();
        try {
            return Await.result(outcome);
        } finally {
            client.interrupt();
        }
    }
}
