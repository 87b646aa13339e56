package io.millrace.subject;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives the subjects of one filter the names of another, moving what the wildcards stand for. Unlike a
 * {@link SubjectTransform} it has a way back, works on filters too, and serves any thread.
 */
public final class Renaming {
    private static final Pattern REFERENCE =
            Pattern.compile("\\$(\\d{1,9})|\\{\\{\\s*[wW]ildcard\\s*\\(\\s*(\\d{1,9})\\s*\\)\\s*}}");
    private static final int LITERAL = -1;

    private final List<String> from;
    private final List<String> to;

    /** For each token of the new name, its place in the old one. */
    private final int[] origins;

    private final byte[][] tokens;
    private final boolean keepsNames;

    private Renaming(List<String> from, List<String> to, int[] origins) {
        this.from = from;
        this.to = to;
        this.origins = origins;
        this.tokens = to.stream().map(token -> token.getBytes(ISO_8859_1)).toArray(byte[][]::new);
        this.keepsNames =
                from.equals(to) && IntStream.range(0, origins.length).allMatch(i -> origins[i] < 0 || origins[i] == i);
    }

    /**
     * From {@code filter} to {@code format}, which has each {@code *} of the filter once: as {@code *}, {@code $1} or
     * <code>{{wildcard(1)}}</code>.
     *
     * @throws IllegalArgumentException with the reason
     */
    public static Renaming of(String filter, String format) {
        List<String> from = split(Slice.of(filter));
        List<String> to = new ArrayList<>(split(Slice.of(format)));
        int[] stars = IntStream.range(0, from.size())
                .filter(i -> from.get(i).equals("*"))
                .toArray();
        int[] origins = new int[to.size()];
        int unnumbered = 0;
        for (int i = 0; i < origins.length; i++) {
            Matcher reference = REFERENCE.matcher(to.get(i));
            if (to.get(i).equals("*") || (stars.length > 0 && reference.matches())) {
                int number = to.get(i).equals("*")
                        ? ++unnumbered
                        : Integer.parseInt(reference.group(reference.group(1) != null ? 1 : 2));
                if (number < 1 || number > stars.length) {
                    throw new IllegalArgumentException("wildcard index out of range");
                }
                origins[i] = stars[number - 1];
                to.set(i, "*");
            } else if (to.get(i).startsWith("{{")) {
                throw new IllegalArgumentException("the only function allowed is {{wildcard()}}");
            } else {
                origins[i] = to.get(i).equals(">") ? from.size() - 1 : LITERAL;
            }
        }
        if (!Subjects.isValidFilter(filter)
                || !Subjects.isValidFilter(join(to))
                || from.contains(">") != to.contains(">")) {
            throw new IllegalArgumentException("invalid subject");
        }
        int[] used = IntStream.range(0, origins.length)
                .filter(i -> to.get(i).equals("*"))
                .map(i -> origins[i])
                .sorted()
                .toArray();
        if (!Arrays.equals(used, stars)) {
            throw new IllegalArgumentException("not using each of the wildcards once");
        }
        return new Renaming(from, to, origins);
    }

    /** Gives all that matches the filter one name. It has no way back. */
    public static Renaming allTo(String filter, String literal) {
        if (!Subjects.isValidFilter(filter) || !Subjects.isValidLiteral(literal)) {
            throw new IllegalArgumentException("invalid subject");
        }
        List<String> to = split(Slice.of(literal));
        return new Renaming(split(Slice.of(filter)), to, literals(to.size()));
    }

    public Renaming reversed() {
        int[] back = literals(from.size());
        for (int i = 0; i < origins.length; i++) {
            if (origins[i] != LITERAL) {
                back[origins[i]] = i;
            }
        }
        return new Renaming(to, from, back);
    }

    /** The filter of the old names. */
    public Slice source() {
        return join(from);
    }

    /** The filter of the new names. */
    public Slice target() {
        return join(to);
    }

    /** Points {@code view} at the new name of a subject that matches {@link #source}, which may be written to the room. */
    public Slice apply(Slice subject, ByteSink room, Slice view) {
        if (keepsNames) {
            return view.wrap(subject);
        }
        room.clear();
        byte[] array = subject.array();
        int end = subject.end();
        int place = 0;
        int at = subject.offset();
        for (int i = 0; i < origins.length; i++) {
            if (i > 0) {
                room.putByte('.');
            }
            if (origins[i] == LITERAL) {
                room.put(tokens[i]);
                continue;
            } else if (origins[i] < place) {
                place = 0;
                at = subject.offset();
            }
            for (; place < origins[i]; place++) {
                at = Subjects.tokenEnd(array, at, end) + 1;
            }
            room.put(array, at, (tokens[i][0] == '>' ? end : Subjects.tokenEnd(array, at, end)) - at);
        }
        return room.viewIn(view);
    }

    /** The new name of as much of a valid filter as lies within {@link #source}; null if none does. */
    public @Nullable Slice applyToFilter(Slice filter) {
        if (!Subjects.overlaps(source(), filter)) {
            return null;
        }
        List<String> other = split(filter);
        List<String> common = new ArrayList<>();
        for (int i = 0; i < from.size(); i++) {
            if (from.get(i).equals(">") || other.get(i).equals(">")) {
                List<String> narrower = from.get(i).equals(">") ? other : from;
                common.addAll(narrower.subList(i, narrower.size()));
                break;
            }
            common.add(from.get(i).equals("*") ? other.get(i) : from.get(i));
        }
        return apply(join(common), new ByteSink(filter.length()), new Slice());
    }

    private static int[] literals(int count) {
        int[] origins = new int[count];
        Arrays.fill(origins, LITERAL);
        return origins;
    }

    private static List<String> split(Slice subject) {
        return List.of(subject.toKey().split("\\.", -1));
    }

    private static Slice join(List<String> tokens) {
        return Slice.of(String.join(".", tokens).getBytes(ISO_8859_1));
    }
}
