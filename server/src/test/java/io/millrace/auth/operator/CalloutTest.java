package io.millrace.auth.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jwt.CurveKey;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.Await;
import io.millrace.testing.Jwts.User;
import io.millrace.testing.Refusals;
import io.millrace.testing.TestAuthority;
import io.millrace.testing.TestServer;
import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CalloutTest extends OperatorFixture {
    private static final String REQUESTS = "$SYS.REQ.USER.AUTH";
    private static final Jwt.Type<JsonNode> REQUEST =
            new Jwt.Type<>("authorization_request", JsonNode.class, List.of(KeyKind.SERVER));

    private final Signer issuer = Signer.random(KeyKind.ACCOUNT);
    private WireClient service;
    private int requests;

    @Test
    void theServiceSeesTheCredentialsAndPlacesTheUser() throws Exception {
        startService("");
        WireClient client = knock();

        JsonNode request = answer(issuer, key -> userFor(issuer, key, "APP", "'pub':{'allow':['a']}"));

        assertThat(request.at("/connect_opts/pass").asString()).isEqualTo("secret");
        assertThat(mayPublish(client, "a")).isTrue();
        assertThat(mayPublish(client, "b")).isFalse();
        server.reload(config("") + "\nping_max: 5");
        assertThat(mayPublish(client, "a")).isTrue();
    }

    @Test
    void theOfficialClientGetsInByAToken() throws Exception {
        startService("");
        var answered = CompletableFuture.supplyAsync(() -> answer(issuer, key -> userFor(issuer, key, "APP", "")));

        Nats.connect(Options.builder()
                        .server("127.0.0.1:" + server.port())
                        .connectionTimeout(TestServer.PATIENCE)
                        .token("t0ken".toCharArray())
                        .build())
                .close();

        assertThat(Await.result(answered).at("/connect_opts/auth_token").asString())
                .isEqualTo("t0ken");
    }

    @Test
    void aCertificateThatNamesNoUserGoesToTheServiceWhoeverItClaimsToBe() throws Exception {
        TestAuthority authority = new TestAuthority(folder);
        start(config("") + "\nwebsocket { port: -1, " + authority.block("verify_and_map: true") + "}");
        listen(server.wire("\"user\":\"auth\"", "\"pass\":\"pw\""));
        var answered = CompletableFuture.supplyAsync(() -> answer(issuer, key -> userFor(issuer, key, "APP", "")));

        Nats.connect(Options.builder()
                        .server("wss://127.0.0.1:" + server.millrace().webSocketPort())
                        .sslContext(authority.client(authority.issue("EC", "CN=stranger")))
                        .connectionTimeout(TestServer.PATIENCE)
                        .userInfo("auth", "pw")
                        .build())
                .close();

        assertThat(Await.result(answered).at("/client_tls/verified_chains/0/0").asString())
                .startsWith("-----BEGIN");
    }

    @Test
    void theServiceDecidesOnTheWebSocketsGuestToo() throws Exception {
        start(config("") + "\nwebsocket { port: -1, no_tls: true, no_auth_user: local }");
        String url = "ws://127.0.0.1:" + server.millrace().webSocketPort();
        assertThat(Refusals.of(Options.builder().server(url))).contains("Authorization Violation");

        listen(server.wire("\"user\":\"auth\"", "\"pass\":\"pw\""));
        var answered = CompletableFuture.supplyAsync(() -> answer(issuer, key -> userFor(issuer, key, "APP", "")));
        Nats.connect(Options.builder()
                        .server(url)
                        .connectionTimeout(TestServer.PATIENCE)
                        .build())
                .close();

        assertThat(Await.result(answered).at("/client_info/type").asString()).isEqualTo("websocket");
    }

    @Test
    void answersThatRefuseOrAreForgedLetNobodyIn() throws IOException {
        startService("");

        assertRefusedAfter(issuer, key -> "'error':'no'");
        assertRefusedAfter(shop, key -> userFor(issuer, key, "APP", ""));
        assertRefusedAfter(issuer, key -> userFor(shop, key, "APP", ""));
        assertRefusedAfter(issuer, key -> userFor(issuer, KeyKind.USER.randomKey(), "APP", ""));
        assertRefusedAfter(issuer, key -> userFor(issuer, key, "NOWHERE", ""));
    }

    @Test
    void aServiceThatIsSilentOrAbsentLetsNobodyIn() throws IOException {
        startService("");
        WireClient unanswered = knock();
        service.next(requests);

        clock.advance(Duration.ofSeconds(2));
        assertThat(unanswered.linesUntilClosed()).containsExactly(REFUSED);

        service.unsub(requests);
        service.flush();
        assertThat(knock().linesUntilClosed()).containsExactly(REFUSED);
    }

    @Test
    void aUserInTheServicesAccountNeitherSeesNorSendsRequests() throws IOException {
        startService("");
        WireClient inside = knock();
        answer(issuer, key -> userFor(issuer, key, "AUTH", ""));
        int all = inside.sub(">");
        inside.flush();

        WireClient next = knock();
        answer(issuer, key -> userFor(issuer, key, "APP", ""));
        next.flush();

        assertThat(inside.drain(all)).isEmpty();
        assertThat(mayPublish(inside, REQUESTS)).isFalse();
    }

    @Test
    void usersOfAccountsThatAreNotDelegatedAreCheckedByTheServer() throws IOException {
        startService("allowed_accounts: [AUTH]");

        assertThat(server.wire("\"user\":\"local\"", "\"pass\":\"pw\"").errors())
                .isEmpty();
        assertThat(service.drain(requests)).isEmpty();
    }

    @Test
    void withAnXkeyBothWaysAreSealed() throws IOException {
        CurveKey xkey = new CurveKey();
        startService("xkey: " + xkey.publicKey());
        WireClient client = knock();

        WireMessage sealed = service.next(requests);
        CurveKey.Box box = xkey.boxWith(sealed.header("Nats-Server-Xkey"));
        assertThat(new CurveKey().boxWith(sealed.header("Nats-Server-Xkey")).open(sealed.payload()))
                .isEmpty();
        JsonNode request = Jwt.read(new String(box.open(sealed.payload()).orElseThrow(), UTF_8), REQUEST)
                .claims();
        byte[] answer = box.seal(response(request, issuer, key -> userFor(issuer, key, "APP", ""))
                .getBytes(UTF_8));
        service.send("PUB " + sealed.reply() + " " + answer.length + "\r\n")
                .send(answer)
                .send("\r\n");

        assertThat(mayPublish(client, "a")).isTrue();
    }

    @Test
    void inOperatorModeTheServiceIssuesUsersOfTheAccountsThatItIsAllowed() throws IOException {
        User own = jwts.user(issuer);
        String callout = "'authorization':{'auth_users':['%s'],'allowed_accounts':['%s']}".formatted(own.key(), shop);
        start(jwts.config("MEMORY", jwts.account(issuer, callout), jwts.account(shop, ""), jwts.account(bank, ""))
                + "default_sentinel: "
                + jwts.user(issuer, "", "'bearer_token':true").jwt());
        listen(wire(own));
        WireClient neighbour = wire(jwts.user(shop));
        int news = neighbour.sub("news");
        neighbour.flush();

        WireClient client = knock();
        answer(issuer, key -> userFor(shop, key, "", ""));

        client.pub("news", "in");
        assertThat(neighbour.next(news).text()).isEqualTo("in");
        assertRefusedAfter(issuer, key -> userFor(bank, key, "", ""));
        assertRefusedAfter(shop, key -> userFor(shop, key, "", ""));
    }

    private String config(String more) {
        return """
                accounts { AUTH { users: [{user: auth, password: pw}] }, APP { users: [{user: local, password: pw}] } }
                authorization { auth_callout { issuer: %s, account: AUTH, auth_users: [auth]
                %s } }""".formatted(issuer, more);
    }

    private void startService(String more) throws IOException {
        start(config(more));
        listen(server.wire("\"user\":\"auth\"", "\"pass\":\"pw\""));
    }

    private void listen(WireClient client) {
        service = client;
        requests = service.sub(REQUESTS);
        service.flush();
    }

    private WireClient knock() {
        return closedLater(WireClient.open(server.port()))
                .send("CONNECT {\"verbose\":false,\"user\":\"ann\",\"pass\":\"secret\"}\r\n");
    }

    private void assertRefusedAfter(Signer signer, UnaryOperator<String> claims) {
        WireClient client = knock();
        answer(signer, claims);
        assertThat(client.linesUntilClosed()).containsExactly(REFUSED);
    }

    /** Answers the next request with the claims made for its user's key, and returns it. */
    private JsonNode answer(Signer signer, UnaryOperator<String> claims) {
        WireMessage message = service.next(requests);
        JsonNode request = Jwt.read(message.text(), REQUEST).claims();
        service.pub(message.reply(), response(request, signer, claims));
        return request;
    }

    private String response(JsonNode request, Signer signer, UnaryOperator<String> claims) {
        String key = request.path("user_nkey").asString();
        String audience = "'aud':'" + request.at("/server_id/id").asString() + "'";
        return jwts.issue(signer, key, "authorization_response", audience, claims.apply(key));
    }

    private String userFor(Signer signer, String key, String account, String nats) {
        String claims = "'subs':-1,'payload':-1" + (nats.isEmpty() ? "" : "," + nats);
        return "'jwt':'" + jwts.issue(signer, key, "user", "'aud':'" + account + "'", claims) + "'";
    }
}
