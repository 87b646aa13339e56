package io.millrace.subject;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Slice;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class SubjectMatchingPropertiesTest {
    private static final List<String> WORDS =
            List.of("a", "b", "eightlet", "nine-long", "a-long-token-1-with-one-end", "a-long-token-2-with-one-end");

    private record Entry(String filter, int id) {}

    @Property(tries = 150, seed = "1")
    void theTreeAndItsCachingMatcherAgreeWithAList(@ForAll long seed) {
        Random random = new Random(seed);
        List<String> words = WORDS.subList(0, 1 + random.nextInt(WORDS.size()));
        int mostEntries = 1 + random.nextInt(40);
        SubjectTree<Entry> tree = new SubjectTree<>();
        SubjectMatcher<Entry> matcher = tree.newMatcher();
        List<Entry> model = new ArrayList<>();
        for (int step = 0; step < 60; step++) {
            if (random.nextInt(mostEntries) < model.size()) {
                Entry entry = model.remove(random.nextInt(model.size()));
                assertThat(tree.remove(entry.filter(), entry)).isTrue();
            } else {
                Entry entry = new Entry(filter(random, words), step);
                model.add(entry);
                tree.add(entry.filter(), entry);
            }
            for (int query = 0; query < 20; query++) {
                String subject = subject(random, words);
                List<Entry> expected =
                        model.stream().filter(e -> matches(e.filter(), subject)).toList();
                assertSame(subject, listOf(matcher.match(padded(subject, random))), expected);
            }
            String filter = filter(random, words);
            List<Entry> overlapping = new ArrayList<>();
            tree.forEachOverlapping(filter, overlapping::add);
            assertSame(
                    filter,
                    overlapping,
                    model.stream()
                            .filter(e -> Subjects.overlaps(e.filter(), filter))
                            .toList());
        }
        model.forEach(entry -> tree.remove(entry.filter(), entry));
        assertThat(tree.isEmpty()).isTrue();
    }

    @Property(tries = 300, seed = "2")
    void comparisonsOfFiltersAgreeWithTheSubjectsTheyMatch(@ForAll long seed) {
        Random random = new Random(seed);
        String a = filter(random, List.of("a", "b"));
        String b = filter(random, List.of("a", "b"));
        List<String> ofA = new ArrayList<>();
        for (String subject : everySubject(5)) {
            assertThat(Subjects.matches(a, subject)).isEqualTo(matches(a, subject));
            if (matches(a, subject)) {
                ofA.add(subject);
            }
        }
        assertThat(Subjects.overlaps(a, b)).isEqualTo(ofA.stream().anyMatch(subject -> matches(b, subject)));
        assertThat(Subjects.isSubset(a, b)).isEqualTo(ofA.stream().allMatch(subject -> matches(b, subject)));
    }

    private static void assertSame(String query, List<Entry> actual, List<Entry> expected) {
        assertThat(actual.stream().map(Entry::id).sorted().toList())
                .as(query)
                .isEqualTo(expected.stream().map(Entry::id).toList());
    }

    private static boolean matches(String filter, String subject) {
        List<String> wanted = List.of(filter.split("\\."));
        List<String> tokens = List.of(subject.split("\\.", -1));
        boolean open = filter.endsWith(">");
        return !tokens.contains("")
                && (open ? tokens.size() >= wanted.size() : tokens.size() == wanted.size())
                && IntStream.range(0, wanted.size())
                        .allMatch(i -> List.of("*", ">", tokens.get(i)).contains(wanted.get(i)));
    }

    private static List<String> everySubject(int mostTokens) {
        List<String> subjects = new ArrayList<>(List.of("a", "b", "c"));
        if (mostTokens > 1) {
            for (String rest : everySubject(mostTokens - 1)) {
                subjects.addAll(List.of("a." + rest, "b." + rest, "c." + rest));
            }
        }
        return subjects;
    }

    private static String filter(Random random, List<String> words) {
        List<String> tokens = tokens(random, words, List.of("*"), 3);
        if (random.nextInt(4) == 0) {
            tokens.set(tokens.size() - 1, ">");
        }
        return String.join(".", tokens);
    }

    private static String subject(Random random, List<String> words) {
        return String.join(".", tokens(random, words, List.of("", "*", ">", "other"), 5));
    }

    private static List<String> tokens(Random random, List<String> words, List<String> odd, int oddOneIn) {
        List<String> tokens = new ArrayList<>();
        for (int left = 1 + random.nextInt(4); left > 0; left--) {
            List<String> choices = random.nextInt(oddOneIn) == 0 ? odd : words;
            tokens.add(choices.get(random.nextInt(choices.size())));
        }
        return tokens;
    }

    /** Word-wide reads must not be misled by what lies around a subject. */
    private static Slice padded(String subject, Random random) {
        int before = random.nextInt(3);
        Slice whole = Slice.of(".".repeat(before) + subject + "x.".repeat(random.nextInt(6)));
        return whole.wrap(whole.array(), before, subject.length());
    }

    private static <T> List<T> listOf(Matches<T> matches) {
        return IntStream.range(0, matches.size()).mapToObj(matches::get).toList();
    }
}
