package io.millrace.auth.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.client.Endpoint;
import io.millrace.config.ServerOptions;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.Jwts;
import io.millrace.testing.Jwts.User;
import io.millrace.testing.WireClient;
import io.nats.client.Connection;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JwtUsersTest extends OperatorFixture {
    private final Signer signingKey = Signer.random(KeyKind.ACCOUNT);
    private final String ofShop = "'issuer_account':'" + shop.publicKey() + "'";
    private final String withSigningKey = "'signing_keys':['" + signingKey.publicKey() + "']";

    @Test
    void theOfficialClientConnectsWithItsCredsAndNotWithoutThem() throws Exception {
        start(jwts.config("MEMORY", jwts.account(shop, "")));

        Connection client = jwts.user(shop).connect(server.port());
        assertThat(client.getStatus()).isEqualTo(Connection.Status.CONNECTED);
        client.close();
        assertThatThrownBy(() -> Endpoint.of("127.0.0.1:" + server.port()).connect("test", "the server"))
                .hasMessageContaining("Authorization Violation");
    }

    @Test
    void wrongAndForgedCredentialsAreRefused() throws IOException {
        startWith(jwts.account(shop, ""));
        User ann = jwts.user(shop);
        User bob = jwts.user(shop);
        assertAdmitted(ann);
        String annsClaims = ann.jwt().substring(0, ann.jwt().lastIndexOf('.'));

        assertRefused(new User(ann.jwt(), bob.key()));
        assertRefused(new User(annsClaims + bob.jwt().substring(bob.jwt().lastIndexOf('.')), ann.key()));
        assertRefused(new User("e30.bnVsbA.", ann.key()));
        assertRefused(jwts.user(bank));
        assertRefused(jwts.user(bank, "", ofShop));
    }

    @Test
    void anAccountOfAnotherOperatorHasNoUsers() throws IOException {
        startWith(new Jwts().account(shop, ""));

        assertRefused(jwts.user(shop));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            true  | 'exp':1893456001 | ""
            false | 'exp':1893456000 | ""
            false | 'nbf':1893456001 | ""
            true  | "" | 'src':['10.0.0.0/8','127.0.0.0/31']
            false | "" | 'src':'10.0.0.0/8,127.0.0.2/31'
            true  | "" | 'allowed_connection_types':['standard']
            false | "" | 'allowed_connection_types':['WEBSOCKET']
            true  | "" | 'times':[{'start':'23:00:00','end':'01:00:00'}],'times_location':'UTC'
            false | "" | 'times':[{'start':'23:00:00','end':'01:00:00'}],'times_location':'Asia/Tokyo'
            false | "" | 'proxy_required':true
            false | "" | 'pub':{'deny':['a..b']}
            """)
    void aJwtSaysWhenFromWhereAndHowItsUserConnects(boolean admitted, String top, String nats) throws IOException {
        start(jwts.config("MEMORY", jwts.account(shop, "")));

        try (WireClient client = jwts.user(shop, top, nats).knock(server.port())) {
            assertThat(client.send("PING\r\n").line()).isEqualTo(admitted ? "PONG" : REFUSED);
        }
    }

    @Test
    void aConnectionEndsWithItsUsersJwtOrItsAccounts() throws IOException {
        startWith(jwts.account(shop, "'exp':" + (NOW + 20), ""));
        WireClient brief = wire(jwts.user(shop, "'exp':" + (NOW + 10), ""));
        WireClient lasting = wire(jwts.user(shop));

        clock.advance(Duration.ofSeconds(10));
        assertThat(brief.linesUntilClosed()).contains("-ERR 'User Authentication Expired'");
        clock.advance(Duration.ofSeconds(10));
        assertThat(lasting.linesUntilClosed()).contains("-ERR 'Account Authentication Expired'");
        assertRefused(jwts.user(shop));
    }

    @Test
    void aRevocationClosesItsUserAndSparesOthers() throws IOException {
        startWith(jwts.account(shop, ""));
        User ann = jwts.user(shop);
        WireClient revoked = wire(ann);
        WireClient spared = wire(jwts.user(shop));

        push(jwts.account(shop, "'revocations':{'" + ann.key().publicKey() + "':" + NOW + "}"));

        assertThat(revoked.linesUntilClosed()).contains("-ERR 'User Authentication Revoked'");
        assertRefused(ann);
        assertThat(mayPublish(spared, "a")).isTrue();

        push(jwts.account(shop, "'revocations':{'*':" + NOW + "}"));
        assertThat(spared.linesUntilClosed()).contains("-ERR 'User Authentication Revoked'");
        assertAdmitted(jwts.user(shop, "'iat':" + (NOW + 1), ""));
    }

    @Test
    void removingASigningKeyClosesItsUsers() throws IOException {
        startWith(jwts.account(shop, withSigningKey));
        WireClient client = wire(jwts.user(signingKey, "", ofShop));

        push(jwts.account(shop, ""));

        assertThat(client.linesUntilClosed()).contains(REFUSED);
    }

    @Test
    void aStrictOperatorTrustsOnlySigningKeys() throws IOException {
        Signer operators = Signer.random(KeyKind.OPERATOR);
        String limits = "'limits':{" + Jwts.NO_LIMITS + "}," + withSigningKey;
        start(jwts.configWith(
                "'strict_signing_key_usage':true,'signing_keys':['" + operators.publicKey() + "']",
                "MEMORY",
                jwts.issue(operators, shop.publicKey(), "account", "", limits),
                jwts.account(bank, withSigningKey)));

        assertAdmitted(jwts.user(signingKey, "", ofShop));
        assertRefused(jwts.user(shop));
        assertRefused(jwts.user(signingKey, "", "'issuer_account':'" + bank.publicKey() + "'"));
    }

    @Test
    void aBearerTokenNeedsNoSignatureUnlessItsAccountForbidsThem() throws IOException {
        startWith(jwts.account(shop, ""));
        User bearer = new User(jwts.user(shop, "", "'bearer_token':true").jwt(), Signer.random(KeyKind.USER));
        assertAdmitted(bearer);

        push(jwts.account(shop, "'limits':{" + Jwts.NO_LIMITS + ",'disallow_bearer':true}"));
        assertRefused(bearer);
    }

    @Test
    void defaultPermissionsAreForUsersWithoutTheirOwn() throws IOException {
        startWith(jwts.account(shop, "'default_permissions':{'pub':{'deny':['a']}}"));

        assertThat(mayPublish(wire(jwts.user(shop)), "a")).isFalse();
        assertThat(mayPublish(wire(jwts.user(shop, "", "'pub':{'deny':['b']}")), "a"))
                .isTrue();
    }

    @Test
    void aScopeFillsItsTemplatesForEachUser() throws IOException {
        startWith(scoped("'pub':{'allow':['{{account-name()}}.{{tag(team)}}.{{name()}}']}"));
        WireClient ann = wire(jwts.bareUser(signingKey, "'name':'ann'", ofShop + ",'tags':['team:a','team:b']"));
        WireClient untagged = wire(jwts.bareUser(signingKey, "'name':'bob'", ofShop));
        WireClient greedy = wire(jwts.bareUser(signingKey, "'name':'*'", ofShop + ",'tags':['team:a']"));

        assertThat(List.of("shop.a.ann", "shop.b.ann", "shop.c.ann", "shop.a.bob"))
                .filteredOn(subject -> mayPublish(ann, subject))
                .containsExactly("shop.a.ann", "shop.b.ann");
        assertThat(mayPublish(untagged, "shop.a.bob")).isFalse();
        assertThat(mayPublish(greedy, "shop.a.ann")).isFalse();
        assertRefused(jwts.bareUser(signingKey, "", ofShop + ",'pub':{'allow':['>']}"));

        push(scoped("'pub':{'deny':['{{tag(team)}}']}"));
        assertThat(untagged.linesUntilClosed()).contains(REFUSED);
        assertThat(mayPublish(ann, "shop.c.ann")).isTrue();
    }

    private String scoped(String template) {
        return jwts.account(
                shop,
                "'name':'shop'",
                "'signing_keys':[{'kind':'user_scope','key':'%s','template':{%s}}]"
                        .formatted(signingKey.publicKey(), template));
    }

    @Test
    void monitoringNamesAccountsAndUsersAndShowsNoUsersJwt() throws IOException {
        startWith(jwts.account(shop, "'name':'shop'", ""));
        User ann = jwts.user(shop, "'name':'ann'", "'bearer_token':true");

        assertThat(wire(ann).request("$SYS.REQ.USER.INFO", "").text())
                .contains("\"account_name\":\"shop\"", "\"user_name\":\"ann\"");
        assertThat(ask("$SYS.REQ.ACCOUNT." + shop + ".INFO", "")).contains("\"issuer_key\":\"" + jwts.operator);
        assertThat(ask("$SYS.REQ.SERVER.PING.CONNZ", "{\"auth\":true}"))
                .contains(ann.key().publicKey())
                .doesNotContain(ann.jwt());
    }

    @Test
    void onlyPinnedAccountsConnect() throws IOException {
        start(jwts.config("MEMORY", jwts.account(shop, ""), jwts.account(bank, "")) + "resolver_pinned_accounts: ["
                + shop + "]");

        assertAdmitted(jwts.user(shop));
        assertRefused(jwts.user(bank));
    }

    @Test
    void aReloadChangesThePreloadButNotTheOperator() throws IOException {
        start(jwts.config("MEMORY", jwts.account(shop, "")));
        WireClient client = wire(jwts.user(shop));

        server.reload(jwts.config("MEMORY", jwts.account(bank, "")));

        assertThat(client.linesUntilClosed()).contains("-ERR 'Account Authentication Expired'");
        assertAdmitted(jwts.user(bank));
        assertThatThrownBy(() -> server.reload(new Jwts().config("MEMORY")))
                .hasMessageContaining("only a restart can change");
    }

    @Test
    void aReloadThatDropsTheSentinelClosesThoseWhoCameInByIt() throws IOException {
        String config = jwts.config("MEMORY", jwts.account(shop, "")) + "host: 127.0.0.1\n";
        User bearer = jwts.user(shop, "", "'bearer_token':true");
        start(config + "default_sentinel: " + bearer.jwt());
        WireClient guest = closedLater(server.wire());
        WireClient holder = wire(bearer);

        server.reload(config);

        assertThat(guest.linesUntilClosed()).contains(REFUSED);
        assertThat(mayPublish(holder, "a")).isTrue();
    }

    @Test
    void operatorModeIsGuardedAndTakesNoOtherUsers() {
        String config = jwts.config("MEMORY");
        String sentinel = "default_sentinel: "
                + jwts.user(shop, "", "'bearer_token':true").jwt();

        assertThat(ServerOptions.parse(config, Map.of()).access().isGuarded()).isTrue();
        assertThat(ServerOptions.parse(config + sentinel, Map.of()).access().isGuarded())
                .isFalse();
        assertThatThrownBy(() -> ServerOptions.parse(config + "accounts { A {} }", Map.of()))
                .hasMessageContaining("accounts must be left out in operator mode");
        assertThatThrownBy(() -> ServerOptions.parse("resolver: MEMORY", Map.of()))
                .hasMessageContaining("resolver must be given together with an operator");
    }
}
