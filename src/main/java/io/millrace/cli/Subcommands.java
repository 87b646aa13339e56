package io.millrace.cli;

import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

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
}
