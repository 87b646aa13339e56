package io.millrace.cli;

import io.millrace.config.ConfigException;
import io.millrace.config.JetStreamOptions;
import io.millrace.server.StoreImport;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** {@code millrace import}: converts the store of a stopped nats-server. */
final class ImportCommand {
    private static final String USAGE = """
            Usage: millrace import <nats-server's store_dir> [flags]

            Converts the streams and consumers of a stopped nats-server. The source is only read.

              -sd, --store_dir <folder>   Millrace's store (default: ~/.local/share/millrace)
              -c, --config <file>         Take the store's settings, such as its key, from this file
              --account <name>            Import only this account
              --into <name>               The account that its streams go to, if not the same
              --stream <name>             Import only this stream
            """;

    private final Map<String, String> environment;
    private final PrintStream out;
    private final PrintStream err;

    ImportCommand(Map<String, String> environment, PrintStream out, PrintStream err) {
        this.environment = environment;
        this.out = out;
        this.err = err;
    }

    /** Takes the arguments from the word {@code import} on, and returns the exit status. */
    int run(String... args) throws IOException {
        ParseResult parsed = parse(Arrays.copyOfRange(args, 1, args.length));
        if (parsed.hasMatchedOption("--help")) {
            out.print(USAGE);
            return 0;
        }
        String source = parsed.matchedPositionalValue(0, "");
        if (source.isEmpty()) {
            throw new ConfigException("import needs nats-server's store folder; `millrace import -h` says more");
        }
        Arguments ours = new Arguments(
                "-js",
                "-c",
                parsed.matchedOptionValue("--config", ""),
                "-sd",
                parsed.matchedOptionValue("--store_dir", ""));
        JetStreamOptions target =
                Objects.requireNonNull(ours.toOptions(environment).jetStream());
        List<String> failures = new StoreImport(
                        Path.of(source),
                        target,
                        parsed.matchedOptionValue("--into", null),
                        line -> out.println(LogFormat.escape(line)))
                .run(parsed.matchedOptionValue("--account", null), parsed.matchedOptionValue("--stream", null));
        failures.forEach(line -> err.println("millrace: " + LogFormat.escape(line)));
        if (failures.isEmpty()) {
            out.println("Imported into " + target.storeDir());
        }
        return failures.isEmpty() ? 0 : 1;
    }

    private static ParseResult parse(String... args) {
        CommandSpec command = Subcommands.withOneOperand();
        for (List<String> names : List.of(
                Flag.STORE_DIR.names(), Flag.CONFIG.names(), List.of("account"), List.of("into"), List.of("stream"))) {
            String[] spellings = names.stream()
                    .flatMap(name -> Stream.of("-" + name, "--" + name))
                    .toArray(String[]::new);
            command.addOption(
                    OptionSpec.builder(spellings).type(String.class).arity("1").build());
        }
        try {
            return new CommandLine(command).parseArgs(args);
        } catch (ParameterException e) {
            throw new ConfigException(e.getMessage() + "; `millrace import -h` lists the flags");
        }
    }
}
