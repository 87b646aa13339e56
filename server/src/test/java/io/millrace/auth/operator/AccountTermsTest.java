package io.millrace.auth.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.jwt.Signer;
import io.millrace.testing.Await;
import io.millrace.testing.Jwts;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class AccountTermsTest extends OperatorFixture {
    private static final String PRIVATE_EXPORT = "'type':'stream','subject':'rates.>','token_req':true";

    @Test
    void limitsOfTheAccountAndOfTheUserHold() throws IOException {
        startWith(jwts.account(shop, "'limits':{" + Jwts.NO_LIMITS + ",'conn':1}"));
        WireClient client = wire(jwts.user(shop, "", "'payload':4"));

        try (WireClient second = jwts.user(shop).knock(server.port())) {
            assertThat(second.linesUntilClosed()).contains("-ERR 'maximum account active connections exceeded'");
        }
        assertThat(client.pub("a", "12345").linesUntilClosed()).contains("-ERR 'Maximum Payload Violation'");
    }

    @Test
    void streamsNeedStorageInTheJwtAndAreServedAfterARestart() throws IOException {
        startWith(jwts.account(bank, ""));
        push(jwts.account(
                shop, "'limits':{" + Jwts.NO_LIMITS + ",'tiered_limits':{'R1':{'disk_storage':-1,'streams':1}}}"));

        assertThat(create(bank, "A")).contains("10039");
        assertThat(create(shop, "A")).doesNotContain("error");
        assertThat(create(shop, "B")).contains("maximum number of streams");
        server.restart();
        assertThat(wire(jwts.user(shop)).request("A", "").text()).contains("\"seq\":1");
    }

    private String create(Signer account, String stream) {
        return wire(jwts.user(account))
                .request("$JS.API.STREAM.CREATE." + stream, "{\"name\":\"" + stream + "\"}")
                .text();
    }

    @Test
    void mappingsAndPublicServicesApply() throws IOException {
        startWith(
                jwts.account(
                        bank,
                        "'exports':[{'type':'service','subject':'pay.*','service_latency':{'sampling':50,'results':'l'}}]"),
                jwts.account(
                        shop,
                        "'mappings':{'buy':[{'subject':'bank.card'}]},'imports':[{'type':'service','account':'" + bank
                                + "','subject':'pay.*','local_subject':'bank.$1'}]"));
        WireClient teller = wire(jwts.user(bank));
        int payments = teller.sub("pay.>");
        teller.flush();

        wire(jwts.user(shop)).pub("buy", "");

        assertThat(teller.next(payments).subject()).isEqualTo("pay.card");
    }

    @Test
    void aPrivateExportNeedsAnActivationThatIsInForce() throws IOException {
        startWith(jwts.account(bank, "'exports':[{" + PRIVATE_EXPORT + "}]"), importing(""));
        assertThat(ratesArrive()).isFalse();

        push(importing(activation(shop, shop, "")));
        assertThat(ratesArrive()).as("signed by the importer").isFalse();
        push(importing(activation(bank, jwts.system, "")));
        assertThat(ratesArrive()).as("made for another").isFalse();
        push(importing(activation(bank, shop, "'exp':" + (NOW + 10))));
        assertThat(ratesArrive()).isTrue();

        clock.advance(Duration.ofSeconds(10));
        Await.untilAsserted(() -> assertThat(ratesArrive()).as("expired").isFalse());

        push(importing(activation(bank, shop, "")));
        assertThat(ratesArrive()).isTrue();
        push(jwts.account(bank, "'exports':[{" + PRIVATE_EXPORT + ",'revocations':{'" + shop + "':" + NOW + "}}]"));
        assertThat(ratesArrive()).as("revoked").isFalse();
    }

    private String activation(Signer issuer, Signer importer, String top) {
        return jwts.issue(issuer, importer.publicKey(), "activation", top, "'subject':'rates.>','kind':'stream'");
    }

    private String importing(String token) {
        return jwts.account(
                shop,
                "'imports':[{'type':'stream','account':'%s','subject':'rates.*','to':'bank','token':'%s'}]"
                        .formatted(bank, token));
    }

    private boolean ratesArrive() {
        WireClient importer = wire(jwts.user(shop));
        int rates = importer.sub("bank.rates.eur");
        importer.flush();
        wire(jwts.user(bank)).pub("rates.eur", "").flush();
        return !importer.drain(rates).isEmpty();
    }
}
