package io.millrace.cli;

import io.millrace.config.ConfigException;
import io.millrace.io.GoDuration;
import io.millrace.redrive.Redriver;
import io.millrace.redrive.Selection;
import io.millrace.subject.Subjects;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParseResult;

/** {@code millrace redrive}: sends dead letters back to their origins. */
final class RedriveCommand {
    private static final String USAGE = """
            Usage: millrace redrive <dead-letter stream> [flags]

            Sends dead letters back to the stream and subject that they came from, and deletes each
            once its copy is stored. It can be interrupted and repeated.

              --dry-run                List what would be sent, and change nothing
              --resend                 Also send those that an interrupted run may have sent
              --no-journal             Create no stream for the journal; then repeat an interrupted
                                       run within the origin's duplicate window

            Which letters (default: all):
              --seq <list>             Sequences in the dead-letter stream, as in 4,10-20,100-
              --subject <filter>       Subject at the origin, with wildcards
              --stream <name>          Origin stream
              --consumer <name>        Origin consumer
              --reason <reason>        max_deliveries or terminated
              --older-than <duration>, --newer-than <duration>   Time as a dead letter, as in 1h30m
              --limit <count>          Only the first so many

            %s
            Exit status: 0 if all that were chosen went back, 2 if some were left, 1 on an error.
            """;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,18})(-(\\d{1,18})?)?");
    private static final int SOME_LEFT = 2;

    private final Map<String, String> environment;
    private final PrintStream out;
    private final PrintStream err;

    RedriveCommand(Map<String, String> environment, PrintStream out, PrintStream err) {
        this.environment = environment;
        this.out = out;
        this.err = err;
    }

    /** Takes the arguments from the word {@code redrive} on, and returns the exit status. */
    int run(String... args) {
        ParseResult parsed = Subcommands.parse(grammar(), args);
        if (parsed.hasMatchedOption("--help")) {
            out.print(USAGE.formatted(ConnectionFlags.USAGE));
            return 0;
        }
        String stream = parsed.matchedPositionalValue(0, "");
        if (!Redriver.isStreamName(stream)) {
            throw new ConfigException(
                    "redrive needs the name of a dead-letter stream; `millrace redrive -h` says more");
        }
        Selection selection = selection(parsed);
        Redriver.Manner manner = new Redriver.Manner(
                parsed.matchedOptionValue("--dry-run", false),
                parsed.matchedOptionValue("--resend", false),
                !parsed.matchedOptionValue("--no-journal", false));
        return new ConnectionFlags(parsed, environment)
                .run("redrive", err, api -> run(new Redriver(api, stream, selection, manner, this::say), manner));
    }

    /** Ctrl-C lets the batch that is under way end, which leaves no letter in doubt. */
    private int run(Redriver redriver, Redriver.Manner manner) {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            redriver.stop();
            ended.join();
        }));
        try {
            redriver.run();
            return redriver.tally().isComplete() ? 0 : SOME_LEFT;
        } finally {
            redriver.tally().lines(manner.dryRun()).forEach(this::say);
            ended.complete(true);
        }
    }

    private void say(String line) {
        out.println(LogFormat.escape(line));
    }

    private static CommandSpec grammar() {
        CommandSpec command = ConnectionFlags.addTo(Subcommands.withOneOperand());
        List.of("dry-run", "resend", "no-journal")
                .forEach(name -> command.addOption(Subcommands.option(name, boolean.class)));
        List.of("subject", "stream", "consumer", "reason", "older-than", "newer-than", "limit")
                .forEach(name -> command.addOption(Subcommands.option(name, String.class)));
        return command.addOption(Subcommands.option("seq", String[].class));
    }

    private static Selection selection(ParseResult parsed) {
        String subject = text(parsed, "--subject");
        if (!subject.isEmpty() && !Subjects.isValidFilter(subject)) {
            throw new ConfigException("--subject must be a subject, such as orders.*");
        }
        String reason = text(parsed, "--reason");
        if (!reason.matches("max_deliveries|terminated|")) {
            throw new ConfigException("--reason must be max_deliveries or terminated");
        }
        String limit = text(parsed, "--limit");
        if (!limit.matches("[1-9]\\d{0,17}|")) {
            throw new ConfigException("--limit must be a count of at least 1");
        }
        return new Selection(
                Arrays.stream(parsed.matchedOptionValue("--seq", new String[0]))
                        .flatMap(list -> Arrays.stream(list.split(",", -1)))
                        .map(RedriveCommand::range)
                        .toList(),
                subject,
                text(parsed, "--stream"),
                text(parsed, "--consumer"),
                reason,
                nanos(parsed, "--older-than", 0),
                nanos(parsed, "--newer-than", Long.MAX_VALUE),
                limit.isEmpty() ? Long.MAX_VALUE : Long.parseLong(limit));
    }

    /** An empty value, as from an unset shell variable, must not come to mean every letter. */
    private static String text(ParseResult parsed, String flag) {
        String value = parsed.matchedOptionValue(flag, "");
        if (value.isEmpty() && parsed.hasMatchedOption(flag)) {
            throw new ConfigException(flag + " needs a value");
        }
        return value;
    }

    private static Selection.Range range(String text) {
        Matcher parts = RANGE.matcher(text);
        if (parts.matches()) {
            long first = Long.parseLong(parts.group(1));
            long last = parts.group(2) == null
                    ? first
                    : parts.group(3) == null ? Long.MAX_VALUE : Long.parseLong(parts.group(3));
            if (first > 0 && first <= last) {
                return new Selection.Range(first, last);
            }
        }
        throw new ConfigException("--seq must be sequences or ascending ranges, as in 4,10-20,100-");
    }

    private static long nanos(ParseResult parsed, String flag, long otherwise) {
        String value = text(parsed, flag);
        try {
            long nanos = value.isEmpty() ? otherwise : GoDuration.parseNanos(value);
            if (nanos >= 0) {
                return nanos;
            }
        } catch (IllegalArgumentException malformed) {
            // The message below says enough.
        }
        throw new ConfigException(flag + " must be a duration, such as 1h30m");
    }
}
