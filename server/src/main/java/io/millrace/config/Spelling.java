package io.millrace.config;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Says what a mistyped name was probably meant to be. */
public final class Spelling {
    private static final int MAX_NAME_LENGTH = 64;

    private Spelling() {}

    /** The first of the closest candidates, or null if even that differs in more than half of the letters typed. */
    public static @Nullable String nearest(String typed, Collection<String> candidates) {
        if (typed.length() > MAX_NAME_LENGTH) {
            return null;
        }
        String nearest = null;
        int least = typed.length() / 2 + 1;
        for (String candidate : candidates) {
            int distance = distance(typed, candidate);
            if (distance < least) {
                least = distance;
                nearest = candidate;
            }
        }
        return nearest;
    }

    static String unknownKey(Section section, String typed) {
        String shown = typed.length() > MAX_NAME_LENGTH ? typed.substring(0, MAX_NAME_LENGTH) + "..." : typed;
        String problem = "unknown field \"" + shown + "\"";
        String name = typed.toLowerCase(Locale.ROOT);
        List<String> places = Arrays.stream(Section.values())
                .filter(other -> namesIn(other).contains(name))
                .map(Section::place)
                .toList();
        if (!places.isEmpty()) {
            return problem + "; it belongs " + String.join(" or ", places);
        }
        String nearest = nearest(name, namesIn(section));
        return nearest == null ? problem : problem + "; did you mean \"" + nearest + "\"?";
    }

    private static List<String> namesIn(Section section) {
        List<String> names = new ArrayList<>();
        for (Key key : Key.values()) {
            if (key.section() == section) {
                names.addAll(key.names());
            }
        }
        names.addAll(section.unsupported());
        names.addAll(section.withoutEffect());
        return names;
    }

    /** Letters inserted, dropped, changed, or swapped with their neighbour. */
    public static int distance(String a, String b) {
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int changed = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(changed, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
