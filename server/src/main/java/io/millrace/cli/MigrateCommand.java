package io.millrace.cli;

import io.millrace.client.ClientException;
import io.millrace.client.Endpoint;
import io.millrace.config.ConfigException;
import io.millrace.io.GoDuration;
import io.millrace.migrate.Migrator;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParseResult;

/** {@code millrace migrate}: moves the streams of a running nats-server to a running Millrace. */
final class MigrateCommand {
    private static final String USAGE = """
            Usage: millrace migrate <step> --from <url> --to <url> [flags]

            Moves streams and consumers from a running nats-server to a running Millrace.
            Every step can be interrupted and repeated. The origin's messages are never deleted.

              plan     Say what would be done, and what stands in the way
              start    Copy the streams, while the origin goes on serving
              status   Say how far each stream is
              finish   Switch each stream over to Millrace
              abort    Put the origin back as it was, for each stream that has not been switched

              --from, --to <url>    The origin and Millrace, as nats:// or tls://[user:password@ or token@]host:port
                                    (default: $MILLRACE_FROM and $MILLRACE_TO)
              --stream <name>       Only this stream; may be repeated
              --replicas <count>    Replicas on Millrace (default: as at the origin)
              --drain <duration>    How long workers get to acknowledge what they hold (default: 2s)

            For the origin, and with --to- for Millrace:
              --from-creds <file>   A credentials file
              --from-nkey <file>    A file with an NKey seed
              --from-tlsca <file>   The authorities to trust
              --from-tlscert <file>, --from-tlskey <file>
                                    A client certificate and its key
              --from-tlsfirst       Begin with the TLS handshake
            """;
    private static final String HINT = "; `millrace migrate -h` says more";
    private static final Map<String, Consumer<Migrator>> STEPS = Map.of(
            "plan", Migrator::plan,
            "start", Migrator::start,
            "status", Migrator::status,
            "finish", Migrator::finish,
            "abort", Migrator::abort);

    private final Map<String, String> environment;
    private final PrintStream out;
    private final PrintStream err;

    MigrateCommand(Map<String, String> environment, PrintStream out, PrintStream err) {
        this.environment = environment;
        this.out = out;
        this.err = err;
    }

    /** Takes the arguments from the word {@code migrate} on, and returns the exit status. */
    int run(String... args) {
        ParseResult parsed = parse(args);
        if (parsed.hasMatchedOption("--help")) {
            out.print(USAGE);
            return 0;
        }
        Consumer<Migrator> step = STEPS.get(parsed.matchedPositionalValue(0, ""));
        if (step == null) {
            throw new ConfigException("migrate needs one of plan, start, status, finish and abort" + HINT);
        }
        try (Migrator migrator = Migrator.connect(
                endpoint(parsed, "from"),
                endpoint(parsed, "to"),
                choices(parsed),
                line -> out.println(LogFormat.escape(line)))) {
            runUninterrupted(step, migrator);
            return 0;
        } catch (ClientException e) {
            err.println("millrace: " + LogFormat.escape(String.valueOf(e.getMessage())));
            return 1;
        }
    }

    /** Ctrl-C does not leave a stream in the middle of its switch. */
    private static void runUninterrupted(Consumer<Migrator> step, Migrator migrator) {
        Runtime.getRuntime().addShutdownHook(new Thread(migrator::holdStill));
        step.accept(migrator);
    }

    private Endpoint endpoint(ParseResult parsed, String side) {
        String flag = "--" + side;
        String variable = "MILLRACE_" + side.toUpperCase(Locale.ROOT);
        String url = parsed.matchedOptionValue(flag, environment.getOrDefault(variable, ""));
        if (url.isEmpty()) {
            throw new ConfigException("migrate needs " + flag + " or $" + variable + HINT);
        }
        return new Endpoint(
                url,
                null,
                null,
                file(parsed, flag + "-creds"),
                file(parsed, flag + "-nkey"),
                file(parsed, flag + "-tlsca"),
                file(parsed, flag + "-tlscert"),
                file(parsed, flag + "-tlskey"),
                parsed.hasMatchedOption(flag + "-tlsfirst"));
    }

    private static @Nullable Path file(ParseResult parsed, String flag) {
        return parsed.hasMatchedOption(flag) ? Path.of(parsed.<String>matchedOptionValue(flag, "")) : null;
    }

    private static Migrator.Choices choices(ParseResult parsed) {
        String replicas = parsed.matchedOptionValue("--replicas", "");
        if (!replicas.matches("[1-5]?")) {
            throw new ConfigException("--replicas must be from 1 to 5");
        }
        long drainNanos;
        try {
            drainNanos = GoDuration.parseNanos(parsed.matchedOptionValue("--drain", "2s"));
        } catch (IllegalArgumentException e) {
            throw new ConfigException("--drain must be a duration, such as 500ms");
        }
        return new Migrator.Choices(
                List.of(parsed.matchedOptionValue("--stream", new String[0])),
                replicas.isEmpty() ? 0 : Integer.parseInt(replicas),
                Duration.ofNanos(drainNanos));
    }

    private static ParseResult parse(String... args) {
        CommandSpec command = Subcommands.withOneOperand();
        command.addOption(Subcommands.option("stream", String[].class));
        command.addOption(Subcommands.option("replicas", String.class))
                .addOption(Subcommands.option("drain", String.class));
        for (String side : List.of("from", "to")) {
            List.of("", "-creds", "-nkey", "-tlsca", "-tlscert", "-tlskey")
                    .forEach(suffix -> command.addOption(Subcommands.option(side + suffix, String.class)));
            command.addOption(Subcommands.option(side + "-tlsfirst", boolean.class));
        }
        return Subcommands.parse(command, args);
    }
}
