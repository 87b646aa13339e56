package io.millrace.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.account.Account;
import io.millrace.io.ByteSink;
import io.millrace.jetstream.model.Json;
import io.millrace.jwt.CurveKey;
import io.millrace.jwt.InvalidJwt;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.UserClaims;
import io.millrace.protocol.Headers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;

/** Asks callout services about applicants. Any thread may use it. */
public final class Callouts {
    private static final String REQUESTS = "$SYS.REQ.USER.AUTH";

    /** Passwords pass through these, so they are denied to all whom a service lets into its own account. */
    static final List<String> SUBJECTS = List.of(REQUESTS, Line.INBOXES + ">");

    private static final byte[] XKEY_HEADER = "Nats-Server-Xkey".getBytes(UTF_8);
    private static final int MOST_WAITING = 16_384;
    private static final int MOST_BOXES = 1024;
    private static final Jwt.Type<Response> RESPONSE =
            new Jwt.Type<>("authorization_response", Response.class, List.of(KeyKind.ACCOUNT));

    record Response(String jwt, String error) {}

    /**
     * One who answers.
     *
     * @param issuer the key that it goes by
     * @param xkey empty unless requests are sealed
     * @param signs whether a key is one of those that it signs its answers with
     */
    public record Service(Account account, String issuer, String xkey, Predicate<String> signs) {}

    private final Host host;
    private final Signatures signatures;
    private final CurveKey curve = new CurveKey();
    private final Recent<String, CurveKey.Box> boxes = new Recent<>(MOST_BOXES);
    private final Map<Account, Line> lines = new ConcurrentHashMap<>();
    private final Semaphore room = new Semaphore(MOST_WAITING);

    public Callouts(Host host, Signatures signatures) {
        this.host = host;
        this.signatures = signatures;
    }

    /** Gives, off the shards, the JWT that the service made for the applicant. Its issuer is the caller's to judge. */
    public CompletableFuture<Jwt<UserClaims>> ask(
            Service service, Applicant applicant, String user, Duration patience) {
        if (!room.tryAcquire()) {
            return CompletableFuture.failedFuture(new Refusal(null, "too many are waiting for the callout service"));
        }
        // An answer names this key, so that it cannot be used for another connection.
        String userKey = KeyKind.USER.randomKey();
        boolean seals = !service.xkey.isEmpty();
        String xkey = seals ? curve.publicKey() : "";
        byte[] headers = seals
                ? Headers.end(Headers.add(Headers.begin(new ByteSink(96)), XKEY_HEADER, xkey))
                        .toBytes()
                : Line.NOTHING;
        Line line = lines.computeIfAbsent(service.account, account -> new Line(account, host));
        return signatures
                .offShard(() -> {
                    var request = CalloutRequest.of(applicant, user, userKey, service.issuer, host, xkey, patience);
                    byte[] signed = Jwt.sign(request, host.key()).getBytes(UTF_8);
                    return seals ? box(service).seal(signed) : signed;
                })
                .thenCompose(request -> line.request(REQUESTS, headers, request, patience, any -> true))
                .thenApply(answer -> answer.orElseThrow(() -> new Refusal("no callout service answered")))
                .thenCompose(answer -> signatures.offShard(() -> read(answer, service, userKey)))
                .whenComplete((any, failure) -> room.release());
    }

    private CurveKey.Box box(Service service) {
        CurveKey.Box box = boxes.get(service.xkey);
        if (box == null) {
            box = curve.boxWith(service.xkey);
            boxes.put(service.xkey, box);
        }
        return box;
    }

    private Jwt<UserClaims> read(byte[] answer, Service service, String userKey) {
        boolean isSealed = !service.xkey.isEmpty() && CurveKey.isSealed(answer);
        byte[] plain = isSealed
                ? box(service).open(answer).orElseThrow(() -> new Refusal("the callout's answer cannot be unsealed"))
                : answer;
        try {
            Jwt<Response> response = Jwt.read(new String(plain, UTF_8), RESPONSE);
            if (!isSealed && !service.signs.test(response.issuer())) {
                throw new InvalidJwt("it is not signed by the service's issuer");
            } else if (!response.subject().equals(userKey)
                    || !response.audience().equals(host.id())) {
                throw new InvalidJwt("it is for another connection or server");
            } else if (!response.claims().error.isEmpty()) {
                throw new Refusal("the callout service refused it: " + Json.quote(response.claims().error));
            } else if (response.hasExpired(host.now())) {
                throw new InvalidJwt("it has expired");
            }
            Jwt<UserClaims> user = Jwt.read(response.claims().jwt, UserClaims.TYPE);
            if (!user.subject().equals(userKey)) {
                throw new InvalidJwt("its user is not the one that was asked about");
            }
            return user;
        } catch (InvalidJwt e) {
            throw new Refusal("the callout's answer is invalid: " + e.getMessage());
        }
    }
}
