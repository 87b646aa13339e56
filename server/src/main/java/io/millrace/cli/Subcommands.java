package io.millrace.cli;

import io.millrace.config.ConfigException;
import java.util.Arrays;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The grammar that subcommands share. */
final class Subcommands {
    private Subcommands() {}

    /** Takes {@code --help} and an optional operand, and reads every word literally. */
    static CommandSpec withOneOperand() {
        CommandSpec command = CommandSpec.create().interpolateVariables(false);
        command.parser().posixClusteredShortOptionsAllowed(false).expandAtFiles(false);
        command.addPositional(PositionalParamSpec.builder()
                .index("0")
                .arity("0..1")
                .type(String.class)
                .build());
        command.addOption(
                OptionSpec.builder("-h", "-help", "--help").type(boolean.class).build());
        return command;
    }

    /** Takes one dash or two. */
    static OptionSpec option(String name, Class<?> type) {
        return OptionSpec.builder("-" + name, "--" + name).type(type).build();
    }

    /** Takes the arguments from the command's name on. */
    static ParseResult parse(CommandSpec command, String... args) {
        try {
            return new CommandLine(command).parseArgs(Arrays.copyOfRange(args, 1, args.length));
        } catch (ParameterException e) {
            // It quotes the arguments. A URL among them may hold a secret, and so may what follows a mistyped flag.
            String problem = e instanceof CommandLine.UnmatchedArgumentException unmatched
                    ? "unexpected argument '" + unmatched.getUnmatched().get(0).replaceAll("(?s)^(-[^=]*)=.*", "$1")
                            + "'"
                    : String.valueOf(e.getMessage());
            throw new ConfigException(
                    problem.replaceAll("(?s)'.*@", "'...@") + "; `millrace " + args[0] + " -h` says more");
        }
    }
}
