package io.millrace.auth.operator;

import io.millrace.auth.Host;
import io.millrace.auth.Line;
import io.millrace.config.OperatorOptions;
import io.millrace.config.ResolverOptions;
import io.millrace.jetstream.model.Json;
import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.InvalidJwt;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.KeyKind;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the system account's requests to push, list and delete the JWTs of accounts. */
final class ClaimsService {
    private static final Logger LOG = LoggerFactory.getLogger(ClaimsService.class);
    private static final int MOST_WAITING_BYTES = 64 << 20;
    private static final int BYTES_A_REQUEST = 512;
    private static final Jwt.Type<Deletion> DELETION = new Jwt.Type<>("", Deletion.class, List.of(KeyKind.OPERATOR));

    record Deletion(List<String> accounts) {}

    /** {@code member} is "data" or "error". */
    private record Answer(String member, Object value) {
        static Answer done(String account, String message) {
            return new Answer("data", status(account, 200, "message", message));
        }

        static Answer failed(String account, String description) {
            LOG.warn("A request about JWTs failed: {}", Json.quote(description));
            return new Answer("error", status(account, 500, "description", description));
        }

        private static Map<String, Object> status(String account, int code, String member, String text) {
            return account.isEmpty()
                    ? Map.of("code", code, member, text)
                    : Map.of("account", account, "code", code, member, text);
        }
    }

    private final OperatorOptions operator;
    private final TrustedAccounts trusted;
    private final Line line;
    private final Executor keeper;
    private final Host host;
    private final Semaphore room = new Semaphore(MOST_WAITING_BYTES);
    private final boolean holdsAll;

    ClaimsService(OperatorOptions operator, TrustedAccounts trusted, Line line, Executor keeper, Host host) {
        this.operator = operator;
        this.trusted = trusted;
        this.line = line;
        this.keeper = keeper;
        this.host = host;
        this.holdsAll = operator.resolver() instanceof ResolverOptions.Folder folder && folder.isFull();
    }

    void start() {
        serve("$SYS.REQ.ACCOUNT.*.CLAIMS.UPDATE", (subject, jwt) -> update(subject.split("\\.", -1)[3], jwt));
        serve("$SYS.ACCOUNT.*.CLAIMS.UPDATE", (subject, jwt) -> update(subject.split("\\.", -1)[2], jwt));
        if (operator.resolver() instanceof ResolverOptions.Folder folder) {
            serve("$SYS.REQ.CLAIMS.UPDATE", (subject, jwt) -> update("", jwt));
            serve("$SYS.REQ.CLAIMS.DELETE", (subject, jwt) -> delete(folder, jwt));
        }
        if (holdsAll) {
            serve(
                    "$SYS.REQ.CLAIMS.LIST",
                    (subject, none) -> new Answer(
                            "data",
                            trusted.all().stream()
                                    .map(TrustedAccount::key)
                                    .sorted()
                                    .toList()));
        }
    }

    private void serve(String filter, BiFunction<String, String, Answer> handler) {
        line.listen(filter, null, request -> {
            String reply = request.reply().toString();
            int bytes = BYTES_A_REQUEST + request.size();
            if (!room.tryAcquire(bytes)) {
                answer(reply, Answer.failed("", "too many requests are waiting"));
                return;
            }
            String subject = request.subject().toString();
            String body = request.payload().toString().strip();
            keeper.execute(() -> {
                room.release(bytes);
                answer(reply, handler.apply(subject, body));
            });
        });
    }

    private void answer(String reply, Answer answer) {
        Map<String, Object> server = new LinkedHashMap<>();
        server.put("name", host.name());
        server.put("host", host.address());
        server.put("id", host.id());
        if (!host.cluster().isEmpty()) {
            server.put("cluster", host.cluster());
        }
        server.put("ver", host.version());
        server.put("jetstream", host.jetStream());
        server.put("time", host.now().toString());
        line.send(reply, Json.write(Map.of("server", server, answer.member, answer.value)));
    }

    /** {@code named} is the account that the subject names, or empty. */
    private Answer update(String named, String text) {
        String key = named.isEmpty() ? "n/a" : named;
        try {
            Jwt<AccountClaims> jwt = Jwt.read(text, AccountClaims.TYPE);
            if (!named.isEmpty() && !named.equals(jwt.subject())) {
                throw new InvalidJwt("subject does not match jwt content");
            }
            key = jwt.subject();
            TrustedAccount account = new TrustedAccount(jwt, operator);
            if (!holdsAll && trusted.find(key) == null) {
                return Answer.done(key, "jwt update skipped");
            }
            trusted.push(account);
            return Answer.done(key, "jwt updated");
        } catch (IOException | InvalidJwt e) {
            return Answer.failed(key, "jwt update resulted in error - " + e.getMessage());
        }
    }

    private Answer delete(ResolverOptions.Folder folder, String text) {
        String issuer = "";
        try {
            Jwt<Deletion> request = Jwt.read(text, DELETION);
            issuer = request.issuer();
            List<String> keys = request.claims().accounts;
            if (!folder.allowDelete()) {
                throw new InvalidJwt("delete must be enabled in server config");
            } else if (!issuer.equals(request.subject())) {
                throw new InvalidJwt("not self signed");
            } else if (!operator.issuers().contains(issuer)) {
                throw new InvalidJwt("not trusted");
            } else if (!request.isInForce(host.now())) {
                throw new InvalidJwt("claim is expired");
            } else if (keys.stream().anyMatch(trusted::isSystem)) {
                throw new InvalidJwt("not allowed to delete system account");
            } else if (!keys.stream().allMatch(KeyKind.ACCOUNT::isKey)) {
                throw new InvalidJwt("malformed request");
            }
            for (String key : keys) {
                trusted.delete(key);
            }
            return Answer.done("", "deleted " + keys.size() + " accounts");
        } catch (IOException | InvalidJwt e) {
            return Answer.failed("", "delete accounts request by " + issuer + " failed - " + e.getMessage());
        }
    }
}
