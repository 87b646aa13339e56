package io.millrace.cli;

import io.millrace.config.ConfigException;
import io.millrace.config.JetStreamOptions;
import io.millrace.jetstream.api.StoppedStreams.Summary;
import io.millrace.jetstream.model.StreamName;
import io.millrace.server.OfflineStore;
import io.millrace.store.Findings.Finding;
import io.millrace.subject.Subjects;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** {@code millrace store}: looks into, checks and mends the store of a stopped server. */
@Command(
        name = "millrace store",
        sortOptions = false,
        description = {
            "Works on the store of a stopped server. Only repair changes it.",
            "  ls      lists the streams",
            "  verify  reads every message and checks every file",
            "  repair  verifies, records losses, and writes anew what can be",
            "  dump    prints one stream's messages",
            ""
        },
        footer = {"", "Exit status: 0 if all is well, 2 on damage, 1 if the store cannot be opened or its bucket read."
        })
final class StoreCommand {
    private static final int UNREADABLE = 1;
    private static final int DAMAGED = 2;

    private enum Action {
        LS,
        VERIFY,
        REPAIR,
        DUMP
    }

    @Parameters(index = "0", paramLabel = "ls|verify|repair|dump", hideParamSyntax = true, description = "What to do")
    private Action action = Action.LS;

    @Parameters(index = "1", arity = "0..1", paramLabel = "<dir>", description = "The same as --store_dir")
    private @Nullable String folder;

    @Option(
            names = {"-sd", "--sd", "--store_dir", "-store_dir"},
            paramLabel = "<dir>",
            description = "The store; by default the one that the server would use")
    private @Nullable String storeDir;

    @Option(
            names = {"-c", "--config", "-config"},
            paramLabel = "<file>",
            description = "A config file, for the store's folder, key and bucket")
    private @Nullable String config;

    @Option(
            names = {"--json", "-json"},
            description = "Print JSON; for dump, one object a line")
    private boolean json;

    @Option(
            names = {"--stream", "-stream"},
            paramLabel = "<name>",
            description = "dump: the stream")
    private @Nullable String stream;

    @Option(
            names = {"--account", "-account"},
            paramLabel = "<name>",
            description = "Only this account's streams; dump: the stream's account")
    private @Nullable String account;

    @Option(
            names = {"--subject", "-subject"},
            paramLabel = "<filter>",
            description = "dump: only these subjects")
    private String subject = ">";

    @Option(
            names = {"--from", "-from"},
            paramLabel = "<seq>",
            description = "dump: the first sequence")
    private long from = 1;

    @Option(
            names = {"--count", "-count"},
            paramLabel = "<n>",
            description = "dump: at most this many messages")
    private long count = Long.MAX_VALUE;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this")
    private boolean help;

    private StoreCommand() {}

    /** Returns the exit status. */
    static int run(List<String> args, Map<String, String> environment, PrintStream out, PrintStream err)
            throws IOException {
        StoreCommand command = new StoreCommand();
        CommandLine line = new CommandLine(command)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setPosixClusteredShortOptionsAllowed(false)
                .setExpandAtFiles(false);
        try {
            line.parseArgs(args.toArray(String[]::new));
        } catch (ParameterException e) {
            throw new ConfigException(e.getMessage() + "; see millrace store -h");
        }
        if (command.help) {
            out.print(line.getUsageMessage(CommandLine.Help.Ansi.OFF));
            return 0;
        }
        // What the store would log is printed as findings.
        if (LoggerFactory.getILoggerFactory() instanceof Log log) {
            log.mute();
        }
        StorePrinter printer = new StorePrinter(out, command.json);
        JetStreamOptions options = command.options(environment);
        return command.action == Action.DUMP ? command.dump(options, printer, err) : command.check(options, printer);
    }

    private JetStreamOptions options(Map<String, String> environment) {
        List<String> flags = new ArrayList<>(List.of("-js"));
        if (config != null) {
            flags.addAll(List.of("-c", config));
        }
        if (folder != null && storeDir != null) {
            throw new ConfigException("name the store once; to name a stream, use --stream");
        }
        if (folder != null || storeDir != null) {
            flags.addAll(List.of("-sd", Objects.requireNonNullElse(folder, storeDir)));
        }
        return Objects.requireNonNull(new Arguments(flags.toArray(String[]::new))
                .toOptions(environment)
                .jetStream());
    }

    private int check(JetStreamOptions options, StorePrinter printer) throws IOException {
        boolean repair = action == Action.REPAIR;
        OfflineStore.Result<List<Summary>> result = OfflineStore.with(
                options, repair, streams -> action == Action.LS ? streams.list() : streams.verify(repair));
        List<Summary> streams = result.value().stream()
                .filter(each -> account == null || each.account().equals(account))
                .toList();
        printer.report(streams, result.findings(), repair);
        if (!result.findings().stream().allMatch(finding -> repair && finding.mendable())) {
            return DAMAGED;
        }
        // Whoever names no bucket asks only about the disk.
        return options.objectStore() != null && streams.stream().anyMatch(each -> each.unchecked() != null)
                ? UNREADABLE
                : 0;
    }

    private int dump(JetStreamOptions options, StorePrinter printer, PrintStream err) throws IOException {
        if (stream == null) {
            throw new ConfigException("dump needs a stream; name one with --stream");
        }
        StreamName name = account == null ? StreamName.parse(stream) : new StreamName(account, stream);
        if (!Subjects.isValidFilter(subject) || from < 0 || count < 1) {
            throw new ConfigException("dump needs a valid --subject, a --from of 0 or more and a --count of 1 or more");
        }
        long[] left = {count};
        List<Finding> findings = OfflineStore.with(
                        options,
                        false,
                        streams -> streams.dump(name, subject, from, record -> printer.message(record) && --left[0] > 0)
                                .whenComplete((done, failure) -> printer.flush())
                                .thenApply(done -> name))
                .findings()
                .stream()
                .filter(finding ->
                        finding.stream().isEmpty() || finding.stream().equals(name.toString()))
                .toList();
        findings.forEach(finding -> err.println("millrace: " + LogFormat.escape(finding.problem())));
        return findings.isEmpty() ? 0 : DAMAGED;
    }
}
