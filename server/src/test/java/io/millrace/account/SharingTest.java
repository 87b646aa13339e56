package io.millrace.account;

import static io.millrace.account.Logins.account;
import static io.millrace.account.Logins.accounts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.config.AccountOptions;
import io.millrace.config.ConfigException;
import io.millrace.config.Export;
import io.millrace.config.Import;
import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.io.Shard;
import io.millrace.io.Slice;
import io.millrace.net.Shards;
import io.millrace.protocol.Message;
import io.millrace.testing.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Accounts that come and go one at a time, and unchecked, as those of JWTs do. */
class SharingTest {
    private static final Import CALC = Import.of(Export.Kind.SERVICE, "A", "calc", "calc");
    private static final Export PUBLIC = Export.toAnyone(Export.Kind.SERVICE, "calc");

    private final Shards shards = new Shards(1, Clock.SYSTEM);
    private final Accounts accounts = new Accounts(shards.mailboxes(), AccountOptions.SYSTEM, false);
    private final List<Message> received = new ArrayList<>();

    private final Receiver client = new Receiver() {
        @Override
        public Shard shard() {
            return shards.all().get(0);
        }

        @Override
        public void receive(Subscription subscription, Message message) {
            received.add(message.copy());
        }

        @Override
        public boolean isCongested() {
            return false;
        }

        @Override
        public boolean isClient() {
            return true;
        }
    };

    @AfterEach
    void stop() {
        shards.close();
    }

    private void define(String name, List<Export> exports, Import... imports) {
        accounts.define(
                new AccountOptions(name, AccountOptions.Limits.NONE, null, exports, List.of(imports), List.of()));
    }

    private boolean publish(String account, String subject, String reply) {
        Message message = new Message();
        message.subject().wrap(Slice.of(subject));
        message.reply().wrap(Slice.of(reply));
        Router router = accounts.open(account).newClientRouter(client, true);
        return Await.result(CompletableFuture.supplyAsync(() -> router.publish(message), client.shard()));
    }

    @Test
    void anImportHoldsForAsLongAsItsExporterIsThere() {
        accounts.open("A").subscribe("calc", client);
        define("B", List.of(), CALC);
        assertThat(publish("B", "calc", "")).isFalse();

        define("A", List.of(PUBLIC));
        assertThat(publish("B", "calc", "")).isTrue();

        accounts.undefine("A");
        assertThat(publish("B", "calc", "")).isFalse();
    }

    @Test
    void aPrivateExportAdmitsAnImportThatIsAuthorisedAlready() {
        accounts.open("A").subscribe("calc", client);
        define(
                "A",
                List.of(new Export(
                        Export.Kind.SERVICE,
                        "calc",
                        Set.of(),
                        0,
                        Export.ResponseType.SINGLETON,
                        Duration.ZERO,
                        null,
                        false)));
        define("B", List.of(), CALC);
        define("C", List.of(), new Import(Export.Kind.SERVICE, "A", "calc", "calc", false, false, true));

        assertThat(publish("B", "calc", "")).isFalse();
        assertThat(publish("C", "calc", "")).isTrue();
    }

    @Test
    void aMessageGoesRoundACircleOfImportsNoMoreThanOnce() {
        accounts.open("A").subscribe("calc", client);
        define("A", List.of(PUBLIC), Import.of(Export.Kind.SERVICE, "B", "calc", "calc"));
        define("B", List.of(PUBLIC), CALC);

        publish("B", "calc", "answer");

        assertThat(received).hasSize(1);
    }

    @Test
    void theOldestUnansweredRequestsAreForgottenWhenTheyTakeTooMuchMemory() {
        accounts.open("A").subscribe("calc", client);
        define("A", List.of(PUBLIC));
        define("B", List.of(), CALC);
        accounts.open("B").subscribe("answer.*", client);
        String megabyte = "answer." + "x".repeat(1 << 20);
        IntStream.range(0, 70).forEach(i -> publish("B", "calc", megabyte));
        List<Message> requests = List.copyOf(received);
        received.clear();

        publish("A", requests.get(0).reply().toString(), "");
        assertThat(received).isEmpty();
        publish("A", requests.get(69).reply().toString(), "");
        assertThat(received).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            exports: [{stream: a.b}]                          | imports: [{stream: {account: A, subject: "a.*"}}]           | stream import "a.*": import not authorized
            exports: [{stream: a}]                            | imports: [{service: {account: A, subject: a}}]              | service import "a": import not authorized
            exports: [{stream: a, accounts: [A]}]             | imports: [{stream: {account: A, subject: a}}]               | import not authorized
            exports: [{stream: "*", account_token_position: 1}] | imports: [{stream: {account: A, subject: C}}]             | import not authorized
            exports: [{stream: a, accounts: [Z]}]             | imports: []                                                 | "Z" account not defined
            exports: [{stream: a, response_type: stream}]     | imports: []                                                 | only for a service
            exports: [{service: a, latency: a}]               | imports: []                                                 | not the service's own
            exports: [{stream: "*.*"}]                        | imports: [{stream: {account: A, subject: "*.*"}, to: "x.$1"}] | not using each of the wildcards once
            exports: [{stream: a}]                            | imports: [{stream: {account: A, subject: a}, prefix: "*"}]  | without wildcards
            exports: [{service: a}], imports: [{service: {account: B, subject: b}, to: a}] | exports: [{service: b}], imports: [{service: {account: A, subject: a}, to: b}] | import forms a cycle
            mappings { a: [{dest: b, weight: 60}, {dest: c, weight: 60}] } | imports: []                                    | total weight needs to be <= 100
            mappings { "a.>": b }                             | imports: []                                                 | invalid subject
            """)
    void aConfigThatCannotWorkIsRefused(String a, String b, String error) {
        assertThatThrownBy(() -> ServerOptions.parse(accounts(account("A", a), account("B", b)), Map.of()))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(error);
    }
}
