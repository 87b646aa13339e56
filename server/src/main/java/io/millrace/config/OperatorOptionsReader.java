package io.millrace.config;

import io.millrace.config.Node.Block;
import io.millrace.config.Node.Entry;
import io.millrace.jwt.AccountClaims;
import io.millrace.jwt.InvalidJwt;
import io.millrace.jwt.Jwt;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.OperatorClaims;
import io.millrace.jwt.UserClaims;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The rules of operator mode's settings. */
final class OperatorOptionsReader {
    private static final String JWT_OPENING = "eyJ";

    private final Settings settings;

    OperatorOptionsReader(Settings settings) {
        this.settings = settings;
    }

    AccessOptions read(Duration timeout) {
        List<Jwt<OperatorClaims>> operators = items(Key.OPERATOR).stream()
                .map(OperatorOptionsReader::operator)
                .toList();
        Set<String> issuers = keys(Key.TRUSTED_KEYS, KeyKind.OPERATOR);
        Set<String> strict = new HashSet<>();
        for (Jwt<OperatorClaims> operator : operators) {
            issuers.addAll(operator.claims().signingKeys());
            if (operator.claims().strictSigningKeyUsage()) {
                strict.addAll(operator.claims().signingKeys());
            } else {
                issuers.add(operator.subject());
            }
        }
        if (issuers.isEmpty()) {
            throw settings.conflict(Key.OPERATOR, Key.TRUSTED_KEYS, "no operator's key may issue accounts");
        }
        refuseOtherWaysIn();
        Setting given = settings.get(Key.RESOLVER);
        if (given == null) {
            throw settings.conflict(
                    Key.OPERATOR, Key.TRUSTED_KEYS, "operators require an account resolver to be configured");
        }
        ResolverOptions resolver = ResolverOptionsReader.read(settings, given);
        String system = systemAccount(operators);
        if (resolver instanceof ResolverOptions.Folder && system.equals(AccountOptions.SYSTEM)) {
            throw given.mustBe("given together with a system_account, in the config or in the operator's JWT");
        }
        OperatorOptions options = new OperatorOptions(
                operators,
                Set.copyOf(issuers),
                Set.copyOf(strict),
                resolver,
                preload(),
                Set.copyOf(keys(Key.RESOLVER_PINNED_ACCOUNTS, KeyKind.ACCOUNT)),
                sentinel());
        List<AccountOptions> builtIn =
                List.of(AccountOptions.plain(system, null), AccountOptions.plain(AccountOptions.GLOBAL, null));
        return new AccessOptions(builtIn, system, List.of(), null, null, timeout, options, null);
    }

    private void refuseOtherWaysIn() {
        Stream.of(Key.ACCOUNTS, Key.AUTH_USERS, Key.AUTH_USER, Key.AUTH_TOKEN, Key.NO_AUTH_USER, Key.AUTH_CALLOUT)
                .forEach(key -> {
                    Setting given = settings.get(key);
                    if (given != null) {
                        throw given.mustBe("left out in operator mode, where JWTs describe accounts and users");
                    }
                });
    }

    private String systemAccount(List<Jwt<OperatorClaims>> operators) {
        List<String> named = operators.stream()
                .map(operator -> operator.claims().systemAccount())
                .filter(KeyKind.ACCOUNT::isKey)
                .toList();
        Setting given = settings.nonEmpty(Key.SYSTEM_ACCOUNT);
        if (given == null) {
            return named.isEmpty() ? AccountOptions.SYSTEM : named.get(0);
        } else if (!named.isEmpty() && !named.contains(given.text())) {
            throw given.mustBe("the one that the operator's JWT names, " + named.get(0));
        }
        return key(given, KeyKind.ACCOUNT);
    }

    private Map<String, Jwt<AccountClaims>> preload() {
        Setting given = settings.get(Key.RESOLVER_PRELOAD);
        if (given == null) {
            return Map.of();
        }
        Block block = given.block();
        Map<String, Jwt<AccountClaims>> preload = new HashMap<>();
        for (Entry entry : block.entries().values()) {
            if (!block.variables().contains(entry.key())) {
                Setting text = Setting.of(entry);
                Jwt<AccountClaims> account = jwt(text, text.text(), AccountClaims.TYPE);
                if (!account.subject().equals(entry.key())) {
                    throw text.mustBe("the JWT of that account, not of " + account.subject());
                }
                preload.put(entry.key(), account);
            }
        }
        return Map.copyOf(preload);
    }

    private String sentinel() {
        Setting given = settings.nonEmpty(Key.DEFAULT_SENTINEL);
        if (given == null) {
            return "";
        }
        Jwt<UserClaims> user = jwt(given, given.text(), UserClaims.TYPE);
        boolean mayBeScoped =
                !user.claims().issuerAccount().isEmpty() && !user.claims().givesTerms();
        if (!user.claims().bearerToken() && !mayBeScoped) {
            throw given.mustBe("a bearer token");
        }
        return user.text();
    }

    private static Jwt<OperatorClaims> operator(Setting given) {
        if (given.text().startsWith(JWT_OPENING)) {
            return jwt(given, given.text(), OperatorClaims.TYPE);
        }
        try {
            String text = Files.readString(given.path())
                    .lines()
                    .filter(line -> line.strip().startsWith(JWT_OPENING))
                    .findFirst()
                    .orElse("");
            return jwt(given, text, OperatorClaims.TYPE);
        } catch (IOException e) {
            throw given.mustBe(
                    "a JWT, or a file that can be read (" + e.getClass().getSimpleName() + ")");
        }
    }

    private static <T> Jwt<T> jwt(Setting source, String text, Jwt.Type<T> type) {
        try {
            return Jwt.read(text.strip(), type);
        } catch (InvalidJwt e) {
            throw source.mustBe("a valid " + type.name() + " JWT (" + e.getMessage() + ")");
        }
    }

    private Set<String> keys(Key list, KeyKind kind) {
        Set<String> keys = new HashSet<>();
        items(list).forEach(item -> keys.add(key(item, kind)));
        return keys;
    }

    private static String key(Setting given, KeyKind kind) {
        if (!kind.isKey(given.text())) {
            throw given.mustBe("a public NKey of kind " + kind);
        }
        return given.text();
    }

    private List<Setting> items(Key key) {
        Setting given = settings.get(key);
        return given == null ? List.of() : given.items();
    }
}
