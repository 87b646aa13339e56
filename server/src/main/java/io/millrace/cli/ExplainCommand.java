package io.millrace.cli;

import io.millrace.client.Api;
import io.millrace.config.ConfigException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Explanation;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.stream.Explainer;
import io.millrace.subject.Subjects;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParseResult;

/** {@code millrace explain}: why a consumer gets nothing, and where a subject's messages go. */
final class ExplainCommand {
    private static final String USAGE = """
            Usage: millrace explain <stream> <consumer> [flags]
                   millrace explain <stream> [flags]
                   millrace explain <subject> [flags]

            Says why nothing arrives at a consumer, or at each consumer of a stream. Given a subject, says
            which stream captures it and which consumers take it, or else which stream comes nearest.
            It changes nothing.

              --json                   Print JSON

            """;

    private static final String HINT = "; `millrace explain -h` says more";
    private static final Pattern NAME = Pattern.compile("[^\\s.*>]+");
    private static final int MOST_CONSUMERS_NAMED = 20;

    private final Map<String, String> environment;
    private final PrintStream out;
    private final PrintStream err;

    ExplainCommand(Map<String, String> environment, PrintStream out, PrintStream err) {
        this.environment = environment;
        this.out = out;
        this.err = err;
    }

    /** Takes the arguments from the word {@code explain} on, and returns the exit status. */
    int run(String... args) {
        CommandSpec command = ConnectionFlags.addTo(Subcommands.withOneOperand())
                .addOption(Subcommands.option("json", boolean.class))
                .addPositional(PositionalParamSpec.builder()
                        .index("1")
                        .arity("0..1")
                        .type(String.class)
                        .build());
        ParseResult parsed = Subcommands.parse(command, args);
        if (parsed.hasMatchedOption("--help")) {
            out.print(USAGE + ConnectionFlags.USAGE);
            return 0;
        }
        String first = parsed.matchedPositionalValue(0, "");
        String consumer = parsed.matchedPositionalValue(1, "");
        boolean json = parsed.hasMatchedOption("--json");
        check(first, parsed.hasMatchedPositional(1), consumer);
        return new ConnectionFlags(parsed, environment).run("explain", err, api -> {
            if (consumer.isEmpty()) {
                explainWord(api, first, json);
            } else if (json) {
                printJson(ask(api, first, consumer).body());
            } else {
                print(ask(api, first, consumer).read(Explanation.class));
            }
            return 0;
        });
    }

    private static void check(String first, boolean hasConsumer, String consumer) {
        if (first.isEmpty()) {
            throw new ConfigException("explain needs a stream and a consumer, or a subject" + HINT);
        }
        if (hasConsumer
                && !(NAME.matcher(first).matches() && NAME.matcher(consumer).matches())) {
            throw new ConfigException("the names of a stream and a consumer have no spaces, dots or wildcards" + HINT);
        }
        if (!Subjects.isValidFilter(first)) {
            throw new ConfigException(
                    "'" + first + "' is not a subject: it has a space, an empty token or a '>' before its end");
        }
    }

    private static Api.Call ask(Api api, String stream, String consumer) {
        return api.ask(Explanation.PREFIX.substring(Api.PREFIX.length()) + stream + "." + consumer);
    }

    private void print(Explanation explanation) {
        say(explanation.cause().wireName() + ": " + explanation.detail());
        if (!explanation.blocking().isEmpty()) {
            say("");
            say("%10s  %10s  %10s  %s".formatted("SEQ", "DELIVERIES", "AGE", "SUBJECT"));
        }
        for (Explanation.Blocker each : explanation.blocking()) {
            say("%10d  %10d  %10s  %s"
                    .formatted(each.seq(), each.deliveries(), Explainer.span(each.age()), each.subject()));
        }
    }

    /** One word may be both a stream's name and a subject. */
    private void explainWord(Api api, String word, boolean json) {
        boolean isStream =
                NAME.matcher(word).matches() && api.names("STREAM.NAMES").contains(word);
        SubjectReport report = isStream ? SubjectReport.ofCaptures(api, word) : SubjectReport.of(api, word);
        List<Explained> consumers = isStream ? explainEach(api, word) : List.of();
        if (json) {
            printJson(Json.write(isStream ? new StreamReport(word, consumers, report.streams()) : report));
            return;
        }
        if (!isStream || !report.streams().isEmpty()) {
            print(report);
        }
        if (isStream) {
            say("%s is a stream, with %d consumer(s).".formatted(word, consumers.size()));
            consumers.forEach(each -> say("  %s: %s: %s".formatted(each.name, each.cause.wireName(), each.detail)));
        }
    }

    private record Explained(String name, Explanation.Cause cause, String detail, List<Explanation.Blocker> blocking) {}

    private record StreamReport(String stream, List<Explained> consumers, List<SubjectReport.Capture> streams) {}

    private static List<Explained> explainEach(Api api, String stream) {
        List<String> names = api.names("CONSUMER.NAMES." + stream);
        List<Explained> all = new ArrayList<>();
        for (int from = 0; from < names.size(); from += SubjectReport.CALLS_AT_ONCE) {
            List<String> some = names.subList(from, Math.min(names.size(), from + SubjectReport.CALLS_AT_ONCE));
            List<Api.Call> calls =
                    some.stream().map(name -> ask(api, stream, name)).toList();
            for (int i = 0; i < some.size(); i++) {
                Explanation each = calls.get(i).readUnless(ErrorCode.CONSUMER_NOT_FOUND, Explanation.class);
                if (each != null) {
                    all.add(new Explained(some.get(i), each.cause(), each.detail(), each.blocking()));
                }
            }
        }
        return all;
    }

    private void print(SubjectReport report) {
        for (SubjectReport.Capture capture : report.streams()) {
            say("Stream %s captures %s, by %s%s."
                    .formatted(
                            capture.name(),
                            (Subjects.hasWildcard(report.subject()) ? "subjects of " : "") + report.subject(),
                            capture.capturedBy(),
                            capture.storedAs().isEmpty() ? "" : ", and stores it as " + capture.storedAs()));
            say("  " + takers(capture.consumers()));
        }
        if (report.streams().isEmpty()) {
            say("No stream captures %s, so what is published there is not stored.".formatted(report.subject()));
            SubjectReport.Nearest nearest = report.nearest();
            say(
                    nearest == null
                            ? "None comes near; create one with `nats stream add`."
                            : "The nearest is stream %s, which captures %s; correct the subject, or add it with `nats stream edit`."
                                    .formatted(nearest.stream(), nearest.subject()));
        }
        if (!report.similarStream().isEmpty()) {
            say("If you meant a stream's name, there is " + report.similarStream() + ".");
        }
    }

    private static String takers(@Nullable List<String> consumers) {
        if (consumers == null) {
            return "Its consumers could not be listed.";
        }
        int named = Math.min(consumers.size(), MOST_CONSUMERS_NAMED);
        String more = consumers.size() > named ? " and " + (consumers.size() - named) + " more" : "";
        return named == 0
                ? "No consumer takes it."
                : "Consumers that take it: " + String.join(", ", consumers.subList(0, named)) + more + ".";
    }

    /** JSON escapes only some of the characters that a terminal acts on. */
    private void printJson(byte[] json) {
        StringBuilder text = new StringBuilder();
        new String(json, StandardCharsets.UTF_8)
                .chars()
                .forEach(c -> text.append(c < 0x7f ? Character.toString(c) : "\\u%04x".formatted(c)));
        out.println(text);
    }

    private void say(String line) {
        out.println(LogFormat.escape(line));
    }
}
