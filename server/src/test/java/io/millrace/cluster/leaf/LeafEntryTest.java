package io.millrace.cluster.leaf;

import static io.millrace.cluster.leaf.Servers.HUB;
import static io.millrace.cluster.leaf.Servers.awaitInterest;
import static io.millrace.cluster.leaf.Servers.awaitLeaves;
import static io.millrace.cluster.leaf.Servers.options;
import static io.millrace.cluster.leaf.Servers.remote;
import static io.millrace.cluster.leaf.Servers.subjectsUntilEnd;
import static io.millrace.cluster.leaf.Servers.url;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.server.Server;
import io.millrace.testing.Await;
import io.millrace.testing.Jwts;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeafEntryTest {
    private final Servers servers = new Servers(Clock.SYSTEM);

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        servers.close();
    }

    private static void assertJoined(Server hub, String account) {
        awaitLeaves(hub, 1);
        assertThat(Await.result(hub.leafNodes().report(false)))
                .extracting(LeafReport::account)
                .containsExactly(account);
    }

    @Test
    void theListenersOwnUsersTakeThePlaceOfTheServers() throws IOException {
        Server hub = servers.start("accounts { A { users: [{user: a, password: p}] }, B {} }\n"
                + HUB.formatted("authorization { users: [{user: l, password: p, account: B}], timeout: 30 }"));

        servers.leaf(remote(url("l:p@", hub), ""));

        assertJoined(hub, "B");
        assertThat(servers.knock(hub, "'user':'a','pass':'p'").linesUntilClosed())
                .containsExactly("-ERR 'Authorization Violation'");
    }

    @Test
    void aRemoteProvesItselfWithAnNkey() throws IOException {
        Signer key = Signer.random(KeyKind.USER);
        Server hub = servers.start(HUB.formatted("authorization { nkey: " + key.publicKey() + ", timeout: 30 }"));

        servers.start(
                remote(url("", hub), "nkey: " + Signer.random(KeyKind.USER).seed()));
        servers.leaf(remote(url("", hub), "nkey: " + key.seed()));

        servers.awaitLogged("unknown nkey");
        assertJoined(hub, "$G");
        assertThat(servers.log.lines()).noneMatch(line -> line.contains(key.seed()));
    }

    @Test
    void aRemoteProvesItselfWithACredentialsFile() throws IOException {
        Jwts jwts = new Jwts();
        Signer account = Signer.random(KeyKind.ACCOUNT);
        Jwts.User user = jwts.user(account);
        Path creds = Files.writeString(
                folder.resolve("leaf.creds"), user.jwt() + "\n" + user.key().seed());
        Server hub = servers.start(jwts.config("MEMORY", jwts.account(account, "")) + "\n" + HUB.formatted(""));

        servers.leaf(remote(url("", hub), "credentials: '" + creds + "'"));

        assertJoined(hub, account.publicKey());
    }

    @Test
    void bothEndsShowCertificatesWhicheverSpeaksFirst() throws Exception {
        TestAuthority authority = new TestAuthority(folder);
        for (List<String> first : List.of(
                List.of("false", "false"), List.of("true", "true"), List.of("auto", "false"), List.of("30s", "true"))) {
            Server hub = servers.start(
                    HUB.formatted(authority.block("verify: true, handshake_first: \"" + first.get(0) + "\"")));

            servers.leaf(remote(url("", hub), authority.block("handshake_first: " + first.get(1))));

            assertJoined(hub, "$G");
        }
    }

    @Test
    void aHubWithAStrangersCertificateIsToldNoPassword() throws Exception {
        Server hub = servers.start(HUB.formatted(new TestAuthority(folder).block("")));

        Server leaf = servers.start(remote(url("u:p@", hub), new TestAuthority(folder).block("")));

        servers.awaitLogged("TLS Handshake Failure");
        assertThat(leaf.leafNodes().count() + hub.leafNodes().count()).isZero();
    }

    @Test
    void aWebSocketCarriesALeafConnection() throws IOException {
        int port = TestCluster.freePort();
        Server hub =
                servers.start(HUB.formatted("") + "websocket { listen: \"127.0.0.1:" + port + "\", no_tls: true }");
        Server leaf = servers.leaf(remote("ws://127.0.0.1:" + port, ""));
        WireClient client = servers.client(leaf);
        int seen = client.sub("large");
        awaitInterest(hub, "large");

        servers.client(hub).pub("large", "x".repeat(300_000));

        assertThat(client.next(seen).payload()).hasSize(300_000);
    }

    @Test
    void deniedImportsAndExportsStayOnTheirSideEvenForWildcards() throws IOException {
        Server hub = servers.hub();
        Server leaf = servers.leaf(remote(url("", hub), "deny_imports: \"no.in\", deny_exports: \"no.out\""));
        WireClient atHub = servers.client(hub);
        WireClient atLeaf = servers.client(leaf);
        int hubSees = atHub.sub(">");
        int leafSees = atLeaf.sub(">");
        awaitInterest(hub, ">");
        awaitInterest(leaf, ">");

        atHub.pub("no.in", "").pub("no.out", "").pub("end", "");
        assertThat(subjectsUntilEnd(atHub, hubSees)).containsExactly("no.in", "no.out");
        assertThat(subjectsUntilEnd(atLeaf, leafSees)).containsExactly("no.out");

        atLeaf.pub("no.in", "").pub("no.out", "").pub("end", "");
        assertThat(subjectsUntilEnd(atHub, hubSees)).containsExactly("no.in");
    }

    @Test
    void theListenerStaysOnLoopbackUnlessItIsGuardedOrGivenAnAddress() {
        Map<String, String> hosts = Map.of(
                "leafnodes { port: 7422 }", "127.0.0.1",
                "leafnodes { port: 7422, authorization { user: u } }", "127.0.0.1",
                "leafnodes { port: 7422, authorization { user: u, password: p } }", "0.0.0.0",
                "leafnodes { listen: \"0.0.0.0:7422\" }", "0.0.0.0");

        hosts.forEach((config, host) -> assertThat(
                        ServerOptions.parse(config, Map.of()).leaf().listener().host())
                .isEqualTo(host));
    }

    @Test
    void aBadBlockIsRefusedWithItsReasonAndWithoutItsSecret() {
        Map<String, String> reasons = Map.of(
                remote("nats://u:secret@h:99999", ""),
                "must be a URL",
                remote("nats://h", "account: X"),
                "one of the accounts",
                remote("nats://h", "nkey: secret"),
                "seed of a user's NKey",
                remote("nats://h", "deny_imports: \"a..b\""),
                "valid subject",
                remote("nats://h", "proxy {url: \"http://h\"}"),
                "not supported",
                "jetstream: true, default_js_domain { \"$G\": hub }",
                "without JetStream");

        reasons.forEach((config, reason) -> assertThatThrownBy(() -> options(config))
                .hasMessageContaining(reason)
                .hasMessageNotContaining("secret"));
    }
}
