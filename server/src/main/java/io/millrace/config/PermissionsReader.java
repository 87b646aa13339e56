package io.millrace.config;

import io.millrace.config.Node.Block;
import io.millrace.subject.Subjects;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules of a permissions block. */
final class PermissionsReader {
    private PermissionsReader() {}

    static Permissions read(Settings outer, Setting block) {
        Settings given = outer.nested(Section.PERMISSIONS, block);
        Permissions.Rules publish = rules(given, given.get(Key.PUBLISH), false);
        Permissions.Responses responses = responses(given, given.get(Key.ALLOW_RESPONSES));
        if (responses != null && publish.allow() == null) {
            // One who may answer requests may publish nothing else, unless that is said too.
            publish = new Permissions.Rules(List.of(), publish.deny());
        }
        return new Permissions(publish, rules(given, given.get(Key.SUBSCRIBE), true), responses);
    }

    private static Permissions.Rules rules(Settings outer, @Nullable Setting setting, boolean withQueues) {
        if (setting == null) {
            return Permissions.Rules.ALL;
        }
        if (!(setting.node() instanceof Block)) {
            return new Permissions.Rules(subjects(setting, withQueues), List.of());
        }
        Settings given = outer.nested(Section.RULES, setting);
        Setting allow = given.get(Key.ALLOW);
        Setting deny = given.get(Key.DENY);
        return new Permissions.Rules(
                allow == null ? null : subjects(allow, withQueues),
                deny == null ? List.of() : subjects(deny, withQueues));
    }

    private static List<String> subjects(Setting setting, boolean withQueues) {
        return setting.items().stream()
                .map(item -> {
                    String[] words = item.text().strip().split("\\s+", -1);
                    if (words.length > (withQueues ? 2 : 1) || !Subjects.isValidFilter(words[0])) {
                        throw item.mustBe(withQueues ? "a subject, or a subject and a queue group" : "a subject");
                    }
                    return String.join(" ", words);
                })
                .toList();
    }

    private static Permissions.@Nullable Responses responses(Settings outer, @Nullable Setting setting) {
        Permissions.Responses byDefault = Permissions.Responses.DEFAULT;
        if (setting == null || !(setting.node() instanceof Block)) {
            return setting != null && setting.bool() ? byDefault : null;
        }
        Settings given = outer.nested(Section.RESPONSES, setting);
        int most = given.limit(Key.RESPONSES_MAX, byDefault.most());
        Setting expiry = given.get(Key.RESPONSES_EXPIRE);
        boolean neverExpires = expiry != null && expiry.text().startsWith("-");
        return new Permissions.Responses(
                most == 0 ? -1 : most,
                neverExpires ? Duration.ofNanos(-1) : given.duration(Key.RESPONSES_EXPIRE, byDefault.expiry()));
    }
}
