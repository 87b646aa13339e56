package io.millrace.jetstream.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ErrorTableTest {
    private static final Path PAGE = Path.of("docs/errors.md");
    private static final String REGENERATE = "./mvnw test -Dquick -Dtest=ErrorTableTest -Derrors.write=true";
    private static final String INTRODUCTION = """
            # Errors

            Every error of the JetStream API and of a refused publish. `err_code`, `code` and `description` are nats-server's.
            The fix is the reply's `hint`, unless the server [knows more of the case](troubleshooting.md#hints). In a description,
            `…` stands for details. Where a code has several rows, the first is for whatever the others do not cover.

            This page is generated from `ErrorCode.java` and `errors.txt`, by
            `%s`.

            | `err_code` | `code` | Description | Cause | Fix |
            |---|---|---|---|---|
            """.formatted(REGENERATE);

    @Test
    void everyErrorHasACauseAndAFixForAnyDescription() {
        assertThat(ErrorCode.values()).allSatisfy(code -> {
            List<ErrorTable.Row> rows = ErrorTable.rowsOf(code.number());
            assertThat(rows).as("the rows of %s in errors.txt", code).isNotEmpty();
            assertThat(rows.get(0).words()).isEmpty();
            assertThat(rows).allSatisfy(row -> {
                assertThat(row.cause()).endsWith(".");
                assertThat(row.fix()).endsWith(".");
            });
        });
    }

    @Test
    void noRowIsHiddenByAnEarlierOne() {
        for (ErrorCode code : ErrorCode.values()) {
            assertThat(ErrorTable.rowsOf(code.number()))
                    .allSatisfy(row -> assertThat(new ApiError(400, code.number(), row.words()).fix())
                            .isEqualTo(row.fix()));
        }
    }

    @Test
    void theTableHasNoErrorThatTheServerNeverGives() throws IOException {
        List<String> words = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Path.of("server/src/main/java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                if (!file.endsWith("ErrorCode.java")) {
                    words.addAll(Arrays.asList(Files.readString(file).split("[^A-Z_]+", -1)));
                }
            }
        }
        Set<String> used = Set.copyOf(words);
        assertThat(ErrorCode.values())
                .filteredOn(code -> !used.contains(code.name()))
                .isEmpty();
    }

    @Test
    void theDocsListEveryErrorAsTheTableHasIt() throws IOException {
        String page = Arrays.stream(ErrorCode.values())
                .sorted(Comparator.comparingInt(ErrorCode::number))
                .flatMap(code -> ErrorTable.rowsOf(code.number()).stream().map(row -> line(code.error("…", "…"), row)))
                .collect(Collectors.joining("", INTRODUCTION, ""));
        if (Boolean.getBoolean("errors.write")) {
            Files.writeString(PAGE, page);
        }
        assertThat(Files.readString(PAGE))
                .withFailMessage("%s is out of date. Regenerate it with: %s", PAGE, REGENERATE)
                .isEqualToNormalizingNewlines(page);
    }

    private static String line(ApiError error, ErrorTable.Row row) {
        String description = row.words().isEmpty() ? error.description() : "…" + row.words() + "…";
        return "| %d | %d | `%s` | %s | %s |\n"
                .formatted(error.errCode(), error.code(), description, row.cause(), markdown(row.fix()));
    }

    /** A fix is plain text, apart from its commands. */
    private static String markdown(String fix) {
        String[] parts = fix.split("`", -1);
        for (int i = 0; i < parts.length; i += 2) {
            parts[i] = parts[i].replaceAll("[\\\\<*$]", "\\\\$0");
        }
        return String.join("`", parts);
    }
}
