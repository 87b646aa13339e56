package io.millrace.auth.operator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.testing.Jwts;
import io.millrace.testing.Jwts.User;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.util.Base64;
import org.junit.jupiter.api.Test;

class VersionOneJwtsTest extends OperatorFixture {
    private static final String HEADER = base64("{'typ':'jwt','alg':'ed25519'}");

    @Test
    void anOldOperatorAndAccountAdmitOldAndNewUsers() throws IOException {
        String operator = issue(jwts.operator, jwts.operator, "operator", "", "");
        start("operator: %s\nresolver: MEMORY\nresolver_preload { %s: %s }\nauthorization { timeout: 30 }"
                .formatted(operator, shop, account(shop, "")));

        assertAdmitted(jwts.user(shop));
        WireClient old = wire(user(shop, "", ""));
        int orders = old.sub("orders");
        assertThat(old.pub("orders", "tea").flush().drain(orders)).hasSize(1);
    }

    @Test
    void anOldUserIsHeldToItsTerms() throws IOException {
        startWith(account(shop, ""));

        WireClient client = wire(user(shop, "", "'pub':{'deny':['prices']}"));
        assertThat(mayPublish(client, "orders")).isTrue();
        assertThat(mayPublish(client, "prices")).isFalse();
        assertRefused(user(shop, "", "'src':'10.0.0.0/8,11.0.0.0/8'"));
        assertRefused(user(shop, ",'exp':" + NOW, ""));
    }

    @Test
    void aSigningKeyNamesItsAccountOutsideTheClaims() throws IOException {
        Signer signingKey = Signer.random(KeyKind.ACCOUNT);
        String ofShop = "'issuer_account':'" + shop + "'";
        startWith(account(shop, ",'signing_keys':['" + signingKey + "']"));

        assertAdmitted(user(signingKey, "," + ofShop, ""));
        assertRefused(user(signingKey, "", ofShop));
    }

    @Test
    void aSignatureHoldsOnlyForItsOwnClaimsAndVersion() throws IOException {
        startWith(account(shop, ""));
        User ann = user(shop, "", "");
        String oldClaims = ann.jwt().split("\\.", -1)[1];
        User bob = jwts.user(shop);
        String newClaims = bob.jwt().split("\\.", -1)[1];

        assertRefused(new User(HEADER + "." + oldClaims + "." + bank.sign(oldClaims), ann.key()));
        assertRefused(new User(HEADER + "." + oldClaims + "." + shop.sign(HEADER + "." + oldClaims), ann.key()));
        assertRefused(new User(HEADER + "." + newClaims + "." + shop.sign(newClaims), bob.key()));
        assertRefused(new User(issue(shop, ann.key(), "activation", "", "'type':'user'"), ann.key()));
    }

    @Test
    void anOldActivationOpensAPrivateExport() throws IOException {
        String activation = issue(bank, shop, "activation", "", "'subject':'rates','type':'stream'");
        String wanted = "{'type':'stream','account':'%s','subject':'rates','token':'%s'}".formatted(bank, activation);
        startWith(
                account(bank, ",'exports':[{'type':'stream','subject':'rates','token_req':true}]"),
                account(shop, ",'imports':[" + wanted + "]"));
        WireClient importer = wire(user(shop, "", ""));
        int rates = importer.sub("rates");
        importer.flush();

        wire(user(bank, "", "")).pub("rates", "1.1").flush();

        assertThat(importer.drain(rates)).hasSize(1);
    }

    private String account(Signer account, String more) {
        return issue(jwts.operator, account, "account", "", "'limits':{" + Jwts.NO_LIMITS + "}" + more);
    }

    private static User user(Signer issuer, String top, String nats) {
        Signer key = Signer.random(KeyKind.USER);
        return new User(issue(issuer, key, "user", top, nats), key);
    }

    private static String issue(Signer issuer, Signer subject, String type, String top, String nats) {
        String body = base64("{'iss':'%s','sub':'%s','iat':1,'type':'%s'%s,'nats':{%s}}"
                .formatted(issuer, subject, type, top, nats));
        return HEADER + "." + body + "." + issuer.sign(body);
    }

    private static String base64(String json) {
        return Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(json.replace('\'', '"').getBytes(UTF_8));
    }
}
