package io.millrace.store.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import io.millrace.io.Slice;
import io.millrace.sim.Seeds;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class SubjectTableTest {
    private static final List<String> STEMS = List.of("a", "a.b", "ab", "é.b", "long".repeat(80));

    private record Row(int id, long count, long floor, long last, int lastSize) {}

    @Test
    void itAgreesWithAMapAndSoDoesWhatIsRestoredFromItsIncrements() {
        Seeds.forEach(3, seed -> {
            SplittableRandom random = new SplittableRandom(seed);
            // The largest has more subjects than the prefix index takes in at one go.
            int keys = List.of(6000, 40, 600).get((int) (seed % 3));
            Map<String, Row> model = new HashMap<>();
            SubjectTable table = new SubjectTable(seed);
            List<ByteSink> file = new ArrayList<>();
            for (int round = 0; round < 10; round++) {
                int addsInTen = round % 5 < 3 ? 9 : 0;
                for (int step = 0; step < (round == 0 ? 8 : 3) * keys; step++) {
                    change(random, subject(random, keys), random.nextInt(10) < addsInTen, table, model);
                }
                for (int query = 0; query < 4; query++) {
                    assertSameMatches(filter(random, keys), table, model);
                }
                boolean whole = random.nextInt(4) == 0;
                file.removeIf(section -> whole);
                table.save(() -> newSection(file), whole);
                table = random.nextInt(3) == 0 ? restore(file) : table;
                assertThat(table.size()).isEqualTo(model.size());
            }
            assertSameMatches(">", restore(file), model);
        });
    }

    private static void change(
            SplittableRandom random, String subject, boolean adding, SubjectTable table, Map<String, Row> model) {
        if (adding) {
            long count = random.nextInt(1, 4);
            long last = random.nextLong(100, 1L << 60);
            int id = table.intern(Slice.of(subject));
            Row row = new Row(id, count, count == 1 ? last : last - 50, last, random.nextInt(1 << 29));
            table.set(id, row.count, row.floor, row.last, row.lastSize);
            Row before = model.put(subject, row);
            assertThat(before == null || before.id == id).isTrue();
        } else if (model.remove(subject) != null) {
            table.remove(table.find(Slice.of(subject)));
        } else {
            assertThat(table.find(Slice.of(subject))).isEqualTo(SubjectTable.NONE);
        }
    }

    private static void assertSameMatches(String filter, SubjectTable table, Map<String, Row> model) {
        Map<String, Row> found = new HashMap<>();
        table.forEachMatching(Slice.of(filter), id -> {
            Row row = new Row(id, table.count(id), table.floor(id), table.last(id), table.lastSize(id));
            assertThat(found.put(table.name(id, new Slice()).toString(), row) == null)
                    .isTrue();
        });
        Map<String, Row> expected = new HashMap<>(model);
        expected.keySet().removeIf(subject -> !Subjects.matches(Slice.of(filter), Slice.of(subject)));
        assertThat(found.equals(expected)).as(filter).isTrue();
    }

    private static String subject(SplittableRandom random, int keys) {
        int key = random.nextInt(keys);
        return STEMS.get(random.nextInt(STEMS.size())) + "." + key / 7 + (key % 7 == 0 ? "" : "." + key % 7);
    }

    private static String filter(SplittableRandom random, int keys) {
        String subject = subject(random, keys);
        String parent = subject.substring(0, subject.lastIndexOf('.'));
        return List.of(subject, parent + ".*", parent + ".>", "a.>", "*.b.*", "a.*.3")
                .get(random.nextInt(6));
    }

    private static ByteSink newSection(List<ByteSink> file) {
        file.add(new ByteSink(16));
        return file.get(file.size() - 1);
    }

    private static SubjectTable restore(List<ByteSink> file) {
        SubjectTable table = new SubjectTable(file.size());
        file.forEach(section -> table.restore(new ByteSource(section.array(), 0, section.size())));
        table.restored();
        return table;
    }
}
