package io.millrace.testing;

import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.nats.client.Connection;
import io.nats.client.Nats;
import io.nats.client.Options;
import java.io.IOException;
import tools.jackson.databind.json.JsonMapper;

/** An operator with a system account, and the JWTs that they issue. JSON is given with single quotes. */
public final class Jwts {
    public static final String NO_LIMITS = "'conn':-1,'leaf':-1,'subs':-1,'payload':-1,'imports':-1,'exports':-1";

    public final Signer operator = Signer.random(KeyKind.OPERATOR);
    public final Signer system = Signer.random(KeyKind.ACCOUNT);
    private long second = 1000;

    /** A user's JWT and key. */
    public record User(String jwt, Signer key) {
        public Connection connect(int port) throws IOException, InterruptedException {
            return Nats.connect(Options.builder()
                    .server("127.0.0.1:" + port)
                    .connectionTimeout(TestServer.PATIENCE)
                    .noReconnect()
                    .authHandler(
                            Nats.staticCredentials(jwt.toCharArray(), key.seed().toCharArray()))
                    .build());
        }

        /** Sends CONNECT, and does not wait. */
        public WireClient knock(int port) {
            WireClient client = WireClient.open(port);
            String nonce = client.info().replaceAll(".*\"nonce\":\"([^\"]+)\".*", "$1");
            return client.send(
                    "CONNECT {\"verbose\":false,\"jwt\":\"%s\",\"sig\":\"%s\"}\r\n".formatted(jwt, key.sign(nonce)));
        }

        public WireClient wire(int port) {
            return knock(port).flush();
        }
    }

    /** Each is issued a second after the last. A later member replaces an earlier one. */
    public synchronized String issue(Signer issuer, String subject, String type, String top, String nats) {
        String json = "{'sub':'%s','iat':%d,'nats':{'type':'%s','version':2%s}%s}"
                .formatted(subject, ++second, type, nats.isEmpty() ? "" : "," + nats, top.isEmpty() ? "" : "," + top);
        return Jwt.sign(JsonMapper.shared().readTree(json.replace('\'', '"')), issuer);
    }

    public String account(Signer account, String nats) {
        return account(account, "", nats);
    }

    public String account(Signer account, String top, String nats) {
        String limits = "'limits':{" + NO_LIMITS + "}";
        return issue(operator, account.publicKey(), "account", top, nats.isEmpty() ? limits : limits + "," + nats);
    }

    public User user(Signer issuer) {
        return user(issuer, "", "");
    }

    public User user(Signer issuer, String top, String nats) {
        return bareUser(issuer, top, "'subs':-1,'payload':-1" + (nats.isEmpty() ? "" : "," + nats));
    }

    /** As a scoped key must issue them. */
    public User bareUser(Signer issuer, String top, String nats) {
        Signer key = Signer.random(KeyKind.USER);
        return new User(issue(issuer, key.publicKey(), "user", top, nats), key);
    }

    public String config(String resolver, String... accounts) {
        return configWith("", resolver, accounts);
    }

    public String configWith(String operatorClaims, String resolver, String... accounts) {
        StringBuilder preload = new StringBuilder(system.publicKey() + ": " + account(system, "") + "\n");
        for (String jwt : accounts) {
            String key = Jwt.read(jwt, AccountClaims.TYPE).subject();
            preload.append(key).append(": ").append(jwt).append('\n');
        }
        return "operator: %s\nsystem_account: %s\nresolver: %s\nresolver_preload {\n%s}\nauthorization { timeout: 30 }\n"
                .formatted(
                        issue(operator, operator.publicKey(), "operator", "", operatorClaims),
                        system.publicKey(),
                        resolver,
                        preload);
    }
}
