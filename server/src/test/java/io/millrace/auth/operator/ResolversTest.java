package io.millrace.auth.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.Await;
import io.millrace.testing.Jwts;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class ResolversTest extends OperatorFixture {
    private static final String UPDATE = "$SYS.REQ.CLAIMS.UPDATE";

    @Test
    void aPushedJwtIsInTheFolderWhenItIsAcknowledgedAndOutlastsARestart() throws IOException {
        startWith();
        String jwt = jwts.account(shop, "");
        assertRefused(jwts.user(shop));

        push(jwt);

        assertThat(folder.resolve("jwt").resolve(shop + ".jwt")).hasContent(jwt);
        server.restart();
        assertAdmitted(jwts.user(shop));
        assertThat(ask(lookup(shop), "")).isEqualTo(jwt);
        assertThat(ask("$SYS.REQ.CLAIMS.LIST", "")).contains(shop.publicKey(), jwts.system.publicKey());
    }

    @Test
    void anOlderJwtReplacesNoNewerOneByPushOrByPreload() throws IOException {
        String older = jwts.account(shop, "");
        String newer = jwts.account(shop, "");
        startWith(older);
        push(newer);

        assertThat(ask(UPDATE, older)).contains("\"code\":500", "issued later");
        server.restart();
        assertThat(ask(lookup(shop), "")).isEqualTo(newer);
    }

    @Test
    void aPushThatIsUntrustedOrCannotBeKeptChangesNothing() throws IOException {
        start(jwts.config(full("jwt", "limit: 1")));

        assertThat(ask(UPDATE, "junk")).contains("expected 3 chunks");
        assertThat(ask(UPDATE, jwts.user(shop).jwt())).contains("not account claim");
        assertThat(ask(UPDATE, new Jwts().account(shop, ""))).contains("not a trusted operator");
        assertThat(ask("$SYS.REQ.ACCOUNT." + bank + ".CLAIMS.UPDATE", jwts.account(shop, "")))
                .contains("subject does not match");
        assertThat(ask(UPDATE, jwts.account(shop, ""))).contains("jwt store is full");
        assertRefused(jwts.user(shop));
    }

    @Test
    void onlyTheOperatorDeletesAnAccountAndItStaysDeleted() throws IOException {
        startWith(jwts.account(shop, ""));
        WireClient client = wire(jwts.user(shop));

        assertThat(delete(Signer.random(KeyKind.OPERATOR), shop)).contains("not trusted");
        assertThat(delete(jwts.operator, jwts.system)).contains("not allowed to delete system account");
        assertThat(delete(jwts.operator, shop)).contains("deleted 1 accounts");

        assertThat(client.linesUntilClosed()).contains("-ERR 'Account Authentication Expired'");
        server.restart();
        assertRefused(jwts.user(shop));
    }

    @Test
    void aServerThatMissedAPushCatchesUp() {
        String first = jwts.account(shop, "");
        IntFunction<String> config = node -> jwts.config(full("jwt" + node, ""), first);
        try (TestCluster cluster = TestCluster.start(2, 1, config)) {
            cluster.stop(1);
            String second = jwts.account(shop, "");
            WireClient admin = wire(jwts.user(jwts.system), cluster.node(0).clientPort());
            admin.request(UPDATE, second);
            admin.request(UPDATE, jwts.account(bank, ""));

            cluster.start(1);

            Await.untilAsserted(() -> {
                assertThat(folder.resolve("jwt1").resolve(shop + ".jwt")).hasContent(second);
                assertThat(folder.resolve("jwt1").resolve(bank + ".jwt")).exists();
            });
        }
    }

    @Test
    void aCacheAsksOtherServersForTheAccountsThatItNeeds() {
        String cache = "{ type: cache, timeout: 30s, dir: '" + folder.resolve("cache") + "' }";
        IntFunction<String> config =
                node -> node == 0 ? jwts.config(full("jwt", ""), jwts.account(shop, "")) : jwts.config(cache);
        try (TestCluster cluster = TestCluster.start(2, 1, config)) {
            cluster.awaitInterest();

            wire(jwts.user(shop), cluster.node(1).clientPort());

            assertThat(folder.resolve("cache").resolve(shop + ".jwt")).exists();
        }
    }

    @Test
    void aUrlResolverFetchesAnAccountOnceAndUnknownOnesOnlySoOften() throws IOException {
        byte[] jwt = jwts.account(shop, "").getBytes(UTF_8);
        AtomicInteger requests = new AtomicInteger();
        HttpServer web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        web.createContext("/jwt/", exchange -> {
            requests.incrementAndGet();
            boolean isKnown = exchange.getRequestURI().getPath().equals("/jwt/" + shop);
            exchange.sendResponseHeaders(isKnown ? 200 : 404, isKnown ? jwt.length : -1);
            exchange.getResponseBody().write(isKnown ? jwt : new byte[0]);
            exchange.close();
        });
        web.start();
        try {
            start(jwts.config("URL(http://127.0.0.1:" + web.getAddress().getPort() + "/jwt/)"));
            assertAdmitted(jwts.user(shop));
            assertAdmitted(jwts.user(shop));
            assertThat(requests).hasValue(1);

            for (int i = 0; i < 70; i++) {
                assertRefused(jwts.user(bank));
            }
            assertThat(requests).hasValue(1 + 64);
            assertAdmitted(jwts.user(shop));

            clock.advance(Duration.ofSeconds(1));
            assertRefused(jwts.user(bank));
            assertThat(requests).hasValue(1 + 65);
        } finally {
            web.stop(0);
        }
    }

    private String delete(Signer operator, Signer account) {
        return ask(
                "$SYS.REQ.CLAIMS.DELETE",
                jwts.issue(operator, operator.publicKey(), "generic", "", "'accounts':['" + account + "']"));
    }

    private static String lookup(Signer account) {
        return "$SYS.REQ.ACCOUNT." + account + ".CLAIMS.LOOKUP";
    }
}
