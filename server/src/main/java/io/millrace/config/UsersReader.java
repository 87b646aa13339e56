package io.millrace.config;

import io.millrace.jwt.KeyKind;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gathers the users of the authorization block and of every account, whose names must all differ. */
final class UsersReader {
    private final Map<String, UserOptions> byName = new LinkedHashMap<>();

    List<UserOptions> all() {
        return List.copyOf(byName.values());
    }

    /** Reads the {@code users} and {@code default_permissions} of a block. */
    void readList(Settings block, Key users, Key defaultPermissions, String account) {
        Setting defaults = block.get(defaultPermissions);
        Permissions byDefault = defaults == null ? Permissions.ALL : PermissionsReader.read(block, defaults);
        Setting list = block.get(users);
        for (Setting item : list == null ? List.<Setting>of() : list.items()) {
            Settings user = block.nested(Section.USER, item);
            Setting name = user.get(Key.USER);
            Setting nkey = user.get(Key.USER_NKEY);
            Setting own = user.get(Key.USER_PERMISSIONS);
            Permissions permissions = own == null ? byDefault : PermissionsReader.read(user, own);
            Set<ConnectionType> types = types(user.get(Key.CONNECTION_TYPES));
            if (name != null && nkey == null) {
                add(name, user.get(Key.PASSWORD), account, permissions, types);
            } else if (nkey == null || name != null || user.get(Key.PASSWORD) != null) {
                throw item.mustBe("a block with either a user and its password, or an nkey");
            } else if (KeyKind.USER.isKey(nkey.text())) {
                put(nkey, new UserOptions(nkey.text(), true, "", account, permissions, types));
            } else {
                throw nkey.mustBe("the public NKey of a user, 56 characters that begin with U");
            }
        }
    }

    void add(
            Setting name,
            @Nullable Setting password,
            String account,
            Permissions permissions,
            Set<ConnectionType> types) {
        if (name.text().isEmpty()) {
            throw name.mustBe("a name that is not empty");
        }
        put(name, new UserOptions(name.text(), password == null ? "" : password.secret(), account, permissions, types));
    }

    private void put(Setting name, UserOptions user) {
        if (byName.put(user.name(), user) != null) {
            throw name.mustBe("different for each user");
        }
    }

    private static Set<ConnectionType> types(@Nullable Setting given) {
        Set<ConnectionType> types = EnumSet.noneOf(ConnectionType.class);
        for (Setting item : given == null ? List.<Setting>of() : given.items()) {
            try {
                types.add(ConnectionType.valueOf(item.text().toUpperCase(Locale.ROOT)));
            } catch (IllegalArgumentException e) {
                throw item.mustBe("one of " + List.of(ConnectionType.values()));
            }
        }
        return Set.copyOf(types);
    }
}
