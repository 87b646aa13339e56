package io.millrace.config;

import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.subject.Subjects;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The defaults and rules of the leafnodes block, and of {@code default_js_domain}. */
final class LeafOptionsReader {
    private static final int USUAL_PORT = 7422;
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Pattern URL =
            Pattern.compile("(?<scheme>[^:]+)://(?<authority>(?:.*@)?[^/]*)(?<path>/[\\w./~-]*)?");

    private final Settings top;
    private final AccessOptions access;
    private final ClientOptions client;

    LeafOptionsReader(Settings top, AccessOptions access, ClientOptions client) {
        this.top = top;
        this.access = access;
        this.client = client;
    }

    @Nullable
    LeafOptions read() {
        Setting given = top.get(Key.LEAFNODES);
        if (given == null || given.isFalse()) {
            return null;
        }
        Settings block = top.nested(Section.LEAFNODES, given);
        List<LeafOptions.Remote> remotes = new ArrayList<>();
        Set<List<Object>> seen = new HashSet<>();
        for (Setting item : items(block, Key.LEAF_REMOTES)) {
            Settings each = top.nested(Section.REMOTE, item);
            LeafOptions.Remote remote = remote(each, item, block.duration(Key.LEAF_DIAL_TIMEOUT, PATIENCE));
            if (each.bool(Key.REMOTE_DISABLED, false)) {
                continue;
            } else if (!seen.add(Arrays.asList(remote.urls(), remote.account(), remote.credentials(), remote.nkey()))) {
                throw item.mustBe("different in its URLs, account or credentials");
            }
            remotes.add(remote);
        }
        return new LeafOptions(
                listener(block),
                List.copyOf(remotes),
                block.duration(Key.LEAF_RECONNECT, Duration.ofSeconds(1)),
                block.duration(Key.LEAF_WRITE_DEADLINE, client.writeDeadline()),
                block.bool(Key.LEAF_ISOLATE, false));
    }

    /** By account. An empty domain lets JetStream's plain subjects cross leaf connections. */
    Map<String, String> defaultDomains() {
        Setting given = top.get(Key.DEFAULT_JS_DOMAIN);
        if (given == null) {
            return Map.of();
        }
        Map<String, String> domains = new HashMap<>();
        for (Node.Entry entry : given.block().entries().values()) {
            Setting domain = Setting.of(entry);
            String account = account(domain.part(entry.key()));
            if (!domain.text().matches("[^.*>\\s\\p{Cntrl}]*")) {
                throw domain.mustBe("a domain without spaces, '.', '*' or '>'");
            } else if (!domain.text().isEmpty() && hasJetStream(account)) {
                throw domain.mustBe("an account without JetStream of its own, to have a default domain");
            }
            domains.put(account, domain.text());
        }
        return Map.copyOf(domains);
    }

    private boolean hasJetStream(String account) {
        return top.bool(Key.JETSTREAM_ENABLED, false)
                && access.accounts().stream().anyMatch(each -> each.name().equals(account) && each.jetStream() != null);
    }

    private LeafOptions.@Nullable Listener listener(Settings block) {
        int port = block.port(Key.LEAF_PORT);
        if (port == 0) {
            return null;
        }
        Setting given = block.get(Key.LEAF_AUTHORIZATION);
        Settings authorization = given == null ? new Settings(Map.of()) : top.nested(Section.LEAF_AUTHORIZATION, given);
        String account = account(authorization.nonEmpty(Key.LEAF_AUTH_ACCOUNT));
        List<UserOptions> users = users(authorization, account);
        if (given != null && access.operator() != null && !users.isEmpty()) {
            throw given.mustBe("without users, as the operator's JWTs name them");
        }
        TlsOptions tls = TlsOptionsReader.forListening(block, Key.LEAF_TLS);
        boolean isGuarded = (tls != null && tls.isGuarded())
                || (users.isEmpty() ? access.isGuarded() : users.stream().allMatch(UserOptions::hasSecret));
        return new LeafOptions.Listener(
                block.host(Key.LEAF_HOST, isGuarded && client.hostIsDefault() ? "0.0.0.0" : client.unguardedHost()),
                Math.max(port, 0),
                tls,
                users,
                account,
                authorization.duration(Key.LEAF_AUTH_TIMEOUT, PATIENCE),
                block.hostAndPort(Key.LEAF_ADVERTISE),
                block.bool(Key.LEAF_NO_ADVERTISE, false),
                minVersion(block.nonEmpty(Key.LEAF_MIN_VERSION)));
    }

    private List<UserOptions> users(Settings authorization, String account) {
        UsersReader users = new UsersReader();
        Setting name = authorization.get(Key.LEAF_AUTH_USER);
        Setting password = authorization.get(Key.LEAF_AUTH_PASSWORD);
        Setting nkey = authorization.get(Key.LEAF_AUTH_NKEY);
        List<Setting> listed = items(authorization, Key.LEAF_AUTH_USERS);
        if (name == null && password != null) {
            throw password.mustBe("given together with a user");
        } else if ((name == null ? 0 : 1) + (nkey == null ? 0 : 1) + (listed.isEmpty() ? 0 : 1) > 1) {
            throw authorization.conflict(
                    Key.LEAF_AUTH_USER, Key.LEAF_AUTH_NKEY, "give only one of user, nkey and users");
        } else if (nkey != null) {
            if (!KeyKind.USER.isKey(nkey.text())) {
                throw nkey.mustBe("the public NKey of a user, 56 characters that begin with U");
            }
            return List.of(new UserOptions(nkey.text(), true, "", account, Permissions.ALL, Set.of()));
        } else if (name != null) {
            users.add(name, password, account, Permissions.ALL, Set.of());
        }
        for (Setting item : listed) {
            Settings user = top.nested(Section.LEAF_USER, item);
            Setting userName = user.get(Key.LEAF_USER);
            if (userName == null) {
                throw item.mustBe("a block with a user");
            }
            Setting own = user.nonEmpty(Key.LEAF_USER_ACCOUNT);
            users.add(
                    userName,
                    user.get(Key.LEAF_USER_PASSWORD),
                    own == null ? account : account(own),
                    Permissions.ALL,
                    Set.of());
        }
        return users.all();
    }

    private static List<Integer> minVersion(@Nullable Setting given) {
        if (given == null) {
            return List.of();
        } else if (!given.text().matches("v?[0-9]{1,6}(\\.[0-9]{1,6}){2}")) {
            throw given.mustBe("a version such as \"2.10.0\"");
        }
        return Arrays.stream(given.text().replace("v", "").split("\\."))
                .map(Integer::valueOf)
                .toList();
    }

    private LeafOptions.Remote remote(Settings remote, Setting whole, Duration dialTimeout) {
        List<LeafOptions.Url> urls = items(remote, Key.REMOTE_URLS).stream()
                .map(LeafOptionsReader::url)
                .toList();
        if (urls.isEmpty()) {
            throw whole.mustBe("a block with a url");
        } else if (urls.stream().map(LeafOptions.Url::webSocket).distinct().count() > 1) {
            throw whole.mustBe("a block whose URLs are all WebSocket URLs, or none");
        }
        Setting seed = remote.get(Key.REMOTE_NKEY);
        if (seed != null && remote.nonEmpty(Key.REMOTE_CREDENTIALS) != null) {
            throw seed.mustBe("left out when there are credentials");
        }
        return new LeafOptions.Remote(
                urls,
                account(remote.nonEmpty(Key.REMOTE_ACCOUNT)),
                remote.path(Key.REMOTE_CREDENTIALS),
                seed == null ? null : signer(seed),
                TlsOptionsReader.forDialling(remote, Key.REMOTE_TLS),
                remote.bool(Key.REMOTE_HUB, false),
                filters(remote, Key.REMOTE_DENY_IMPORTS),
                filters(remote, Key.REMOTE_DENY_EXPORTS),
                remote.bool(Key.REMOTE_NO_RANDOMIZE, false),
                remote.bool(Key.REMOTE_IGNORE_DISCOVERED, false),
                remote.bool(Key.REMOTE_ISOLATE, false),
                remote.bool(Key.REMOTE_REQUEST_ISOLATION, false),
                remote.duration(Key.REMOTE_DIAL_TIMEOUT, dialTimeout),
                remote.duration(Key.REMOTE_FIRST_INFO_TIMEOUT, PATIENCE));
    }

    private static Signer signer(Setting seed) {
        try {
            return Signer.ofSeed(KeyKind.USER, seed.text());
        } catch (IllegalArgumentException e) {
            throw seed.mustBe("the seed of a user's NKey, which begins with SU");
        }
    }

    private static LeafOptions.Url url(Setting given) {
        Matcher parts = URL.matcher(given.text().strip());
        if (!parts.matches()) {
            throw notAUrl(given);
        }
        String scheme = parts.group("scheme").toLowerCase(Locale.ROOT);
        RouteUrl address = ClusterOptionsReader.parseUrl(given.part(scheme + "://" + parts.group("authority")));
        if (address.host().isEmpty() || address.port() < 0) {
            throw notAUrl(given);
        }
        return new LeafOptions.Url(
                new RouteUrl(address.host(), address.port() == 0 ? USUAL_PORT : address.port(), address.credentials()),
                scheme.equals("tls") || scheme.equals("wss"),
                scheme.equals("ws") || scheme.equals("wss"),
                Objects.requireNonNullElse(parts.group("path"), ""));
    }

    private static ConfigException notAUrl(Setting given) {
        return given.mustBe("a URL such as nats://host:7422 or nats://user:password@host:7422");
    }

    /** An account that is named by its key may come from a resolver, later. */
    private String account(@Nullable Setting given) {
        if (given == null) {
            return AccountOptions.GLOBAL;
        } else if (!KeyKind.ACCOUNT.isKey(given.text())
                && access.accounts().stream().noneMatch(each -> each.name().equals(given.text()))) {
            throw given.mustBe("the name of one of the accounts");
        }
        return given.text();
    }

    private static List<String> filters(Settings block, Key key) {
        List<Setting> given = items(block, key);
        for (Setting filter : given) {
            if (!Subjects.isValidFilter(filter.text())) {
                throw filter.mustBe("a valid subject");
            }
        }
        return given.stream().map(Setting::text).toList();
    }

    private static List<Setting> items(Settings block, Key key) {
        Setting given = block.get(key);
        return given == null ? List.of() : given.items();
    }
}
