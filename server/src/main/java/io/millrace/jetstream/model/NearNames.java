package io.millrace.jetstream.model;

import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the name that was probably meant, in a time that hardly grows with the number of names. A slip leaves the
 * beginning or the end of a name as it was, so only its neighbours are compared: in the order of the names, and in that
 * of the names read backwards.
 */
public final class NearNames {
    private static final int NEIGHBOURS_EACH_WAY = 12;
    private static final int SHORTEST_WITH_A_SLIP = 3;
    private static final int SHORTEST_WITH_TWO_SLIPS = 8;

    private final NavigableSet<String> forwards =
            new TreeSet<>(String.CASE_INSENSITIVE_ORDER.thenComparing(Comparator.naturalOrder()));
    private final NavigableSet<String> backwards = new TreeSet<>(NearNames::compareBackwards);

    public NearNames(Collection<String> names) {
        names.forEach(this::add);
    }

    public void add(String name) {
        forwards.add(name);
        backwards.add(name);
    }

    public void remove(String name) {
        forwards.remove(name);
        backwards.remove(name);
    }

    /** A name that differs by case, or else by the fewest slips. Never the typed one itself. */
    public @Nullable String nearest(String typed) {
        String nearest = null;
        int most = 2;
        for (NavigableSet<String> order : List.of(forwards, backwards)) {
            for (Iterator<String> side : List.of(
                    order.tailSet(typed, false).iterator(),
                    order.headSet(typed, false).descendingIterator())) {
                for (int i = 0; i < NEIGHBOURS_EACH_WAY && side.hasNext(); i++) {
                    String name = side.next();
                    for (int slips = Math.min(most, slipsAllowed(Math.max(name.length(), typed.length())));
                            slips >= 0 && isWithin(typed, 0, name, 0, slips);
                            slips--) {
                        nearest = name;
                        most = slips - 1;
                    }
                }
            }
        }
        return nearest;
    }

    /** The sentence that offers a name, for a "stream" or a "consumer". */
    public static String suggestion(String kind, String typed, String meant) {
        return "Did you mean the " + kind + " " + Json.quote(meant) + "? "
                + (typed.equalsIgnoreCase(meant)
                        ? "The name differs only by case, and names are case-sensitive."
                        : "The name looks like a typo for it.");
    }

    private static int slipsAllowed(int length) {
        return length >= SHORTEST_WITH_TWO_SLIPS ? 2 : length >= SHORTEST_WITH_A_SLIP ? 1 : 0;
    }

    /** A slip is a letter added, dropped, changed, or swapped with the next. Case is none. */
    private static boolean isWithin(String a, int fromA, String b, int fromB, int slips) {
        int i = fromA;
        int j = fromB;
        if (Math.abs((a.length() - i) - (b.length() - j)) > slips) {
            return false;
        }
        while (isSame(a, i, b, j)) {
            i++;
            j++;
        }
        if (i == a.length() || j == b.length()) {
            return true;
        }
        return slips > 0
                && (isWithin(a, i + 1, b, j + 1, slips - 1)
                        || isWithin(a, i + 1, b, j, slips - 1)
                        || isWithin(a, i, b, j + 1, slips - 1)
                        || (isSame(a, i + 1, b, j)
                                && isSame(a, i, b, j + 1)
                                && isWithin(a, i + 2, b, j + 2, slips - 1)));
    }

    private static boolean isSame(String a, int i, String b, int j) {
        return i < a.length() && j < b.length() && compareLetters(a.charAt(i), b.charAt(j)) == 0;
    }

    private static int compareLetters(char a, char b) {
        return a == b ? 0 : Character.toLowerCase(a) - Character.toLowerCase(b);
    }

    private static int compareBackwards(String a, String b) {
        for (int i = a.length() - 1, j = b.length() - 1; i >= 0 && j >= 0; i--, j--) {
            int order = compareLetters(a.charAt(i), b.charAt(j));
            if (order != 0) {
                return order;
            }
        }
        return a.length() != b.length() ? a.length() - b.length() : a.compareTo(b);
    }
}
