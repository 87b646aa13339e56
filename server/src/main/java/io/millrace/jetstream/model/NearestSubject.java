package io.millrace.jetstream.model;

import io.millrace.config.Spelling;
import java.util.Collection;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Says which subject or filter a mistaken one was probably meant to be, by its tokens, their case and their spelling. */
public final class NearestSubject {
    private static final int LONGEST = 256;
    private static final int MOST_TYPOS = 2;

    private static final int OTHER_CASE = 1;
    private static final int TYPO = 2;
    private static final int MISSING_TOKEN = 6;
    private static final int OTHER_TOKEN = 7;

    private NearestSubject() {}

    /** The first of the closest candidates, or null if none has so much as a similar token. Both may have wildcards. */
    public static @Nullable String among(Collection<String> candidates, String wanted) {
        if (wanted.length() > LONGEST) {
            return null;
        }
        String[] tokens = wanted.split("\\.", -1);
        String nearest = null;
        int least = Integer.MAX_VALUE;
        for (String candidate : candidates) {
            int distance = candidate.length() > LONGEST ? least : distance(tokens, candidate.split("\\.", -1));
            if (distance < least) {
                least = distance;
                nearest = candidate;
            }
        }
        return nearest;
    }

    /** The cheapest way to turn one list of tokens into the other; the largest int if they have nothing in common. */
    private static int distance(String[] a, String[] b) {
        int[][] costs = new int[a.length + 1][b.length + 1];
        boolean related = false;
        for (int i = 0; i <= a.length; i++) {
            for (int j = 0; j <= b.length; j++) {
                if (i == 0 || j == 0) {
                    costs[i][j] = (i + j) * MISSING_TOKEN;
                    continue;
                }
                boolean isWild = isWildcard(a[i - 1]) || isWildcard(b[j - 1]);
                int changed = isWild ? 0 : cost(a[i - 1], b[j - 1]);
                related |= !isWild && changed < OTHER_TOKEN;
                int withoutA = costs[i - 1][j] + (b[j - 1].equals(">") ? 0 : MISSING_TOKEN);
                int withoutB = costs[i][j - 1] + (a[i - 1].equals(">") ? 0 : MISSING_TOKEN);
                costs[i][j] = Math.min(costs[i - 1][j - 1] + changed, Math.min(withoutA, withoutB));
            }
        }
        return related ? costs[a.length][b.length] : Integer.MAX_VALUE;
    }

    private static boolean isWildcard(String token) {
        return token.equals("*") || token.equals(">");
    }

    private static int cost(String a, String b) {
        if (a.equalsIgnoreCase(b)) {
            return a.equals(b) ? 0 : OTHER_CASE;
        }
        int allowed = Math.min(MOST_TYPOS, Math.max(a.length(), b.length()) / 3);
        if (Math.abs(a.length() - b.length()) > allowed) {
            return OTHER_TOKEN;
        }
        int typos = Spelling.distance(a.toLowerCase(Locale.ROOT), b.toLowerCase(Locale.ROOT));
        return typos <= allowed ? Math.max(OTHER_CASE, typos * TYPO) : OTHER_TOKEN;
    }
}
