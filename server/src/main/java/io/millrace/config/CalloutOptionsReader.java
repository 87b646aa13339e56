package io.millrace.config;

import io.millrace.jwt.KeyKind;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The rules of the auth_callout block. */
final class CalloutOptionsReader {
    private CalloutOptionsReader() {}

    static @Nullable CalloutOptions read(Settings settings, List<AccountOptions> accounts) {
        Setting block = settings.get(Key.AUTH_CALLOUT);
        if (block == null || block.isFalse()) {
            return null;
        }
        Settings given = settings.nested(Section.CALLOUT, block);
        Setting issuer = given.get(Key.CALLOUT_ISSUER);
        Setting users = given.get(Key.CALLOUT_USERS);
        Setting xkey = given.nonEmpty(Key.CALLOUT_XKEY);
        Setting allowed = given.get(Key.CALLOUT_ALLOWED_ACCOUNTS);
        if (issuer == null || users == null || users.items().isEmpty()) {
            throw block.mustBe("a block with an issuer and auth_users");
        } else if (!KeyKind.ACCOUNT.isKey(issuer.text())) {
            throw issuer.mustBe("the public NKey of an account, 56 characters that begin with A");
        } else if (xkey != null && !KeyKind.CURVE.isKey(xkey.text())) {
            throw xkey.mustBe("a public xkey, 56 characters that begin with X");
        }
        Setting account =
                Objects.requireNonNullElse(given.nonEmpty(Key.CALLOUT_ACCOUNT), block.part(AccountOptions.GLOBAL));
        return new CalloutOptions(
                issuer.text(),
                accountName(account, accounts),
                users.items().stream().map(Setting::text).collect(Collectors.toUnmodifiableSet()),
                xkey == null ? "" : xkey.text(),
                allowed == null
                        ? Set.of()
                        : allowed.items().stream()
                                .map(item -> accountName(item, accounts))
                                .collect(Collectors.toUnmodifiableSet()));
    }

    private static String accountName(Setting name, List<AccountOptions> accounts) {
        if (accounts.stream().noneMatch(account -> account.name().equals(name.text()))) {
            throw name.mustBe("the name of an account in the accounts block");
        }
        return name.text();
    }
}
