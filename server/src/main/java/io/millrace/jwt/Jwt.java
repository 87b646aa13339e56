package io.millrace.jwt;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.io.Sha256;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A JWT that its issuer has signed. Whether the issuer is to be trusted is for the holder to decide.
 *
 * @param text may be a secret, as a bearer token is
 * @param issuedAt in seconds since 1970, as are the next two, which are 0 when they do not apply
 * @param claims its {@code nats} member
 */
public record Jwt<T>(
        String text,
        String issuer,
        String subject,
        String name,
        String audience,
        long issuedAt,
        long notBefore,
        long expires,
        T claims) {
    private static final int MOST_CHARACTERS = 8 << 20;
    private static final String ALGORITHM = "ed25519-nkey";
    private static final String ALGORITHM_OF_VERSION_ONE = "ed25519";
    /** The last that an {@code int} of years holds with room to spare. */
    private static final long LATEST_SECOND = 1L << 40;

    /** A type of JWT: its name in the claims, which is empty for any, and who may issue it. */
    public record Type<T>(String name, Class<T> claims, List<KeyKind> issuers) {}

    private record Header(String alg) {}

    private record Body(
            String iss,
            String sub,
            String name,
            String aud,
            long iat,
            long nbf,
            long exp,
            String type,
            String issuerAccount,
            @Nullable JsonNode tags,
            @Nullable JsonNode nats) {
        /** Version 1 has its type, {@code issuer_account} and tags here, and version 2 among the claims. */
        boolean isOfVersionOne() {
            return !type.isEmpty();
        }

        /** The claims as version 2 would give them. */
        ObjectNode upgraded(ObjectNode claims) {
            if (type.equals("activation")) {
                claims.set("kind", claims.get("type"));
            } else if (type.equals("user")) {
                // Version 2 reads a limit that is left out as zero.
                claims.putIfAbsent("subs", claims.numberNode(-1));
                claims.putIfAbsent("payload", claims.numberNode(-1));
            }
            return claims.put("type", type).put("issuer_account", issuerAccount).set("tags", tags);
        }
    }

    /** Checks the signature, which is too slow for a shard. Throws {@link InvalidJwt}. */
    public static <T> Jwt<T> read(String text, Type<T> type) {
        String[] parts = text.split("\\.", 4);
        if (parts.length != 3) {
            throw new InvalidJwt("expected 3 chunks");
        } else if (text.length() > MOST_CHARACTERS) {
            throw new InvalidJwt("longer than 8 MiB");
        }
        String algorithm = part(parts[0], Header.class).alg;
        if (!algorithm.equalsIgnoreCase(ALGORITHM) && !algorithm.equalsIgnoreCase(ALGORITHM_OF_VERSION_ONE)) {
            throw new InvalidJwt("its algorithm is not " + ALGORITHM);
        }
        Body body = part(parts[1], Body.class);
        JsonNode nats = body.nats;
        String signed = parts[0] + "." + parts[1];
        if (body.isOfVersionOne()) {
            nats = nats instanceof ObjectNode claims ? body.upgraded(claims) : null;
            signed = parts[1];
        }
        if (nats == null
                || !nats.isObject()
                || !(type.name.isEmpty() || type.name.equals(nats.path("type").asString("")))) {
            throw new InvalidJwt("not " + type.name + " claim");
        } else if (type.issuers.stream().noneMatch(kind -> kind.isKey(body.iss))) {
            throw new InvalidJwt("its issuer is not a key of kind " + type.issuers);
        } else if (!new Verifier(body.iss).hasSigned(signed, parts[2])) {
            throw new InvalidJwt("claim failed V" + (body.isOfVersionOne() ? 1 : 2) + " signature verification");
        }
        try {
            T claims = ClaimsJson.MAPPER.treeToValue(nats, type.claims);
            return new Jwt<>(text, body.iss, body.sub, body.name, body.aud, body.iat, body.nbf, body.exp, claims);
        } catch (JacksonException e) {
            throw new InvalidJwt("it has a value of the wrong type at nats/"
                    + e.getPath().stream()
                            .map(JacksonException.Reference::getPropertyName)
                            .filter(Objects::nonNull)
                            .collect(Collectors.joining("/")));
        }
    }

    private static <T> T part(String base64, Class<T> type) {
        T value;
        try {
            value = ClaimsJson.MAPPER.readValue(Base64.getUrlDecoder().decode(base64), type);
        } catch (IllegalArgumentException | JacksonException e) {
            // Their messages quote the text.
            throw new InvalidJwt("not the JSON of a JWT, in base 64");
        }
        if (value == null) {
            throw new InvalidJwt("it is null");
        }
        return value;
    }

    /** Makes a JWT of a record or map of members, to which it adds {@code iss} and {@code jti}. */
    public static String sign(Object members, Signer issuer) {
        ObjectNode body = ClaimsJson.MAPPER.valueToTree(members);
        body.put("iss", issuer.publicKey());
        body.put("jti", KeyText.base32(Sha256.newDigest().digest(ClaimsJson.MAPPER.writeValueAsBytes(body))));
        String signed = base64("{\"typ\":\"JWT\",\"alg\":\"" + ALGORITHM + "\"}") + "."
                + base64(ClaimsJson.MAPPER.writeValueAsString(body));
        return signed + "." + issuer.sign(signed);
    }

    private static String base64(String json) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(UTF_8));
    }

    /** Null if it lasts for ever. */
    public @Nullable Instant expiry() {
        return expires > 0 ? Instant.ofEpochSecond(Math.min(expires, LATEST_SECOND)) : null;
    }

    public boolean hasExpired(Instant now) {
        return expires > 0 && now.getEpochSecond() >= expires;
    }

    public boolean isInForce(Instant now) {
        return now.getEpochSecond() >= notBefore && !hasExpired(now);
    }

    @Override
    public String toString() {
        return "Jwt[subject=" + subject + ", issuer=" + issuer + "]";
    }
}
