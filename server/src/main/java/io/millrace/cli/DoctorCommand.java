package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.config.ConfigException;
import io.millrace.doctor.Diagnosis;
import io.millrace.doctor.Finding;
import io.millrace.doctor.ServerDoctor;
import io.millrace.doctor.StoreDoctor;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.Json;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** {@code millrace doctor}: checks a running server or a store, and says how to fix what it finds. */
final class DoctorCommand {
    private static final String USAGE = """
            Usage: millrace doctor [<url> | <folder>] [flags]

            Checks a running server with its cluster, or a store, and says how to fix what it finds. It changes nothing.

              -sd, --store_dir <dir>   Check this store, reading every message. A server may be running on it
              -c, --config <file>      Check the store that this config names, with its key and its bucket
              --json                   Print JSON

            Exit status: 0 if all is well, 1 on errors or warnings, 2 if it could not check.

            """;
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(2);
    private static final int MOST_SHOWN_OF_A_KIND = 20;

    private final Map<String, String> environment;
    private final PrintStream out;
    private final PrintStream err;

    DoctorCommand(Map<String, String> environment, PrintStream out, PrintStream err) {
        this.environment = environment;
        this.out = out;
        this.err = err;
    }

    /** Takes the arguments from the word {@code doctor} on, and returns the exit status. */
    int run(String... args) {
        boolean json = List.of(args).contains("--json") || List.of(args).contains("-json");
        Diagnosis diagnosis;
        try {
            ParseResult parsed = Subcommands.parse(grammar(), args);
            if (parsed.hasMatchedOption("--help")) {
                out.print(USAGE + ConnectionFlags.USAGE);
                return 0;
            }
            diagnosis = examine(parsed);
        } catch (ConfigException | InvalidPathException | ClientException e) {
            diagnosis = Diagnosis.unchecked("nothing", List.of(), String.valueOf(e.getMessage()));
        }
        if (json) {
            out.println(new String(Json.write(diagnosis), UTF_8));
        } else {
            print(diagnosis);
        }
        return switch (diagnosis.status()) {
            case HEALTHY -> 0;
            case PROBLEMS -> 1;
            case UNCHECKED -> 2;
        };
    }

    private static CommandSpec grammar() {
        return ConnectionFlags.addTo(Subcommands.withOneOperand())
                .addOption(OptionSpec.builder("-sd", "--sd", "-store_dir", "--store_dir")
                        .type(String.class)
                        .build())
                .addOption(OptionSpec.builder("-c", "-config", "--config")
                        .type(String.class)
                        .build())
                .addOption(Subcommands.option("json", boolean.class));
    }

    private Diagnosis examine(ParseResult parsed) {
        String operand = parsed.matchedPositionalValue(0, "");
        boolean isUrl = operand.contains("://") || (operand.matches("[^/]*:\\d+") && !Files.exists(Path.of(operand)));
        List<String> store = new ArrayList<>();
        if (!operand.isEmpty() && !isUrl) {
            store.addAll(List.of("-sd", operand));
        }
        for (String flag : List.of("-sd", "-c")) {
            if (parsed.hasMatchedOption(flag)) {
                store.addAll(List.of(flag, parsed.matchedOptionValue(flag, "")));
            }
        }
        boolean namesServer = isUrl || parsed.hasMatchedOption("--server");
        if ((namesServer && !store.isEmpty())
                || (!operand.isEmpty() && parsed.hasMatchedOption(isUrl ? "--server" : "-sd"))) {
            throw new ConfigException("doctor checks one server or one store; `millrace doctor -h` says more");
        }
        return store.isEmpty() ? examineServer(parsed, operand) : examineStore(store, parsed.hasMatchedOption("-c"));
    }

    private Diagnosis examineServer(ParseResult parsed, String url) {
        if (parsed.hasMatchedOption("--js-domain")) {
            throw new ConfigException("doctor checks the cluster that it connects to, so connect to that domain's");
        }
        Map<String, String> variables = new HashMap<>(environment);
        if (!url.isEmpty()) {
            variables.put("NATS_URL", url);
        }
        try (Api api = new ConnectionFlags(parsed, variables).connect("doctor")) {
            return ServerDoctor.examine(
                    () -> api.ask(Checkup.OPERATION).read(Checkup.Round.class), () -> Api.sleep(BETWEEN_LOOKS));
        }
    }

    private Diagnosis examineStore(List<String> flags, boolean hasConfig) {
        // What the store would log is printed as findings.
        if (LoggerFactory.getILoggerFactory() instanceof Log log) {
            log.mute();
        }
        flags.add("-js");
        Arguments arguments = new Arguments(flags.toArray(String[]::new));
        return StoreDoctor.examine(
                Objects.requireNonNull(arguments.toOptions(environment).jetStream()),
                hasConfig,
                System.getProperty("user.name"));
    }

    private void print(Diagnosis diagnosis) {
        diagnosis.findings().stream()
                .collect(Collectors.groupingBy(
                        finding -> List.of(finding.severity(), finding.check()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .forEach(this::printKind);
        if (diagnosis.status() == Diagnosis.Status.UNCHECKED) {
            diagnosis.skipped().forEach(reason -> err.println("millrace: not checked: " + LogFormat.escape(reason)));
            return;
        }
        diagnosis.skipped().forEach(what -> line("skipped  " + what));
        long problems = diagnosis.findings().stream()
                .filter(finding -> finding.severity() != Finding.Severity.NOTE)
                .count();
        line("Checked " + diagnosis.checked() + ": " + (problems == 0 ? "healthy" : problems + " to fix") + ".");
    }

    private void printKind(List<Finding> findings) {
        for (Finding finding : findings.subList(0, Math.min(findings.size(), MOST_SHOWN_OF_A_KIND))) {
            line("%-8s %s".formatted(finding.severity().name().toLowerCase(Locale.ROOT), finding.problem()));
            line("    fix: " + finding.fix());
        }
        if (findings.size() > MOST_SHOWN_OF_A_KIND) {
            line("         ... and " + (findings.size() - MOST_SHOWN_OF_A_KIND)
                    + " more like these, which --json lists.");
        }
    }

    private void line(String text) {
        out.println(LogFormat.escape(text));
    }
}
