package io.millrace.auth;

import io.millrace.jwt.Jwt;
import io.millrace.jwt.UserClaims;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills in the {@code {{name()}}} and the like of a scope's subjects, for one user of one account. */
public record Templates(Jwt<UserClaims> user, String accountKey, String accountName, List<String> accountTags) {
    private static final Pattern CALL = Pattern.compile("\\{\\{\\s*([A-Za-z-]+)\\(([^(){}]*)\\)\\s*\\}\\}");
    private static final int MOST_SUBJECTS = 4096;

    /** One subject for each combination of values, so none if a value is missing. */
    List<String> expand(String template) {
        List<String> subjects = List.of("");
        int from = 0;
        for (Matcher call = CALL.matcher(template); call.find(); from = call.end()) {
            List<String> values =
                    values(call.group(1).toLowerCase(Locale.ROOT), call.group(2).strip());
            if ((long) subjects.size() * values.size() > MOST_SUBJECTS) {
                throw new Refusal("a template of its scope gives more than " + MOST_SUBJECTS + " subjects");
            }
            String between = literal(template.substring(from, call.start()));
            List<String> longer = new ArrayList<>();
            subjects.forEach(subject -> values.forEach(value -> longer.add(subject + between + value)));
            subjects = longer;
        }
        String rest = literal(template.substring(from));
        return subjects.stream().map(subject -> subject + rest).toList();
    }

    private static String literal(String text) {
        if (text.contains("{{")) {
            throw new Refusal("a template of its scope is malformed");
        }
        return text;
    }

    private List<String> values(String function, String argument) {
        List<String> values = switch (function) {
            // A name is often of the user's own choosing, and must not widen its rights.
            case "name" -> user.name().contains("*") || user.name().contains(">") ? List.of() : List.of(user.name());
            case "subject" -> List.of(user.subject());
            case "account-name" -> List.of(accountName);
            case "account-subject" -> List.of(accountKey);
            case "tag" -> tagged(user.claims().tags(), argument);
            case "account-tag" -> tagged(accountTags, argument);
            default -> throw new Refusal("a template of its scope calls the unknown " + function + "()");
        };
        return values.stream()
                .filter(value -> !value.isEmpty() && value.chars().noneMatch(Character::isWhitespace))
                .toList();
    }

    private static List<String> tagged(List<String> tags, String name) {
        String opening = name.toLowerCase(Locale.ROOT) + ":";
        return tags.stream()
                .filter(tag -> tag.startsWith(opening))
                .map(tag -> tag.substring(opening.length()))
                .toList();
    }
}
