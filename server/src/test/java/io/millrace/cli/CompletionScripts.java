package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Writes the shells' completion scripts from the command's own help texts. */
final class CompletionScripts {
    private static final String HEADER = "# Generated from the help texts by CompletionTest.\n";
    private static final Pattern COMMAND = Pattern.compile("(?m)^ +millrace (\\w+)(?: (\\w+(?:\\|\\w+)+))?");
    private static final Pattern FLAG =
            Pattern.compile("(?m)(?<=^ {1,8}|, )--?[A-Za-z][\\w-]*\\w|(?<=^ {1,8}|, )-[A-Za-z]");
    private static final String SIGNALS = "stop quit term ldm reopen reload";

    /** The words are what may follow the name. The server itself has no name, and its words are the other commands. */
    record Command(String name, String words, List<String> flags) {
        String pattern() {
            return name.isEmpty() ? "*" : name;
        }
    }

    private final List<Command> commands = new ArrayList<>();

    CompletionScripts() {
        for (MatchResult line : COMMAND.matcher(Flag.usage()).results().toList()) {
            String words = line.group(2) == null ? "" : line.group(2).replace('|', ' ');
            commands.add(new Command(line.group(1), words, flagsIn(help(line.group(1)))));
        }
        commands.add(
                new Command("", commands.stream().map(Command::name).collect(joining(" ")), flagsIn(Flag.usage())));
    }

    List<Command> commands() {
        return commands;
    }

    String bash() {
        return "# shellcheck shell=bash\n" + HEADER + """
                _millrace() {
                  local current=${COMP_WORDS[COMP_CWORD]} next flags offered='' word
                  case ${COMP_WORDS[1]} in
                %s  esac
                  if [[ ${COMP_WORDS[COMP_CWORD - 1]} =~ ^--?(sl|signal)$ ]]; then
                    offered='%s'
                  elif [[ $current == -* ]]; then
                    offered=$flags
                  elif ((COMP_CWORD == 1)); then
                    offered='%s'
                  elif ((COMP_CWORD == 2)); then
                    offered=$next
                  fi
                  COMPREPLY=()
                  for word in $offered; do
                    if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
                  done
                }
                complete -o default -F _millrace millrace
                """.formatted(cases(), SIGNALS, server().words());
    }

    String zsh() {
        return "#compdef millrace\n" + HEADER
                + """
                local next flags
                case $words[2] in
                %sesac
                if [[ $words[CURRENT-1] == (-|--)(sl|signal) ]]; then
                  compadd %s
                elif [[ $PREFIX == -*=* ]]; then
                  compset -P 1 '*=' && _files
                elif [[ $PREFIX == -* ]]; then
                  compadd -- ${=flags}
                elif ((CURRENT == 2)); then
                  compadd %s
                elif ((CURRENT == 3)) && [[ -n $next ]]; then
                  compadd -- ${=next}
                else
                  _files
                fi
                """.formatted(cases().replaceAll("(?m)^  ", ""), SIGNALS, server().words());
    }

    String fish() {
        return HEADER + each(this::fishLines) + "complete -c millrace -o sl -l signal -x -a '" + SIGNALS + "'\n";
    }

    private String fishLines(Command command) {
        boolean isServer = command.name().isEmpty();
        String seen = "__fish_seen_subcommand_from ";
        String flags = command.flags().stream()
                .map(flag -> flag.startsWith("--") ? "-l " + flag.substring(2) : "-o " + flag.substring(1))
                .collect(joining(" "));
        String condition = isServer ? "not " + seen + command.words() : seen + command.name();
        String lines = "complete -c millrace -n '%s' %s\n".formatted(condition, flags);
        if (command.words().isEmpty()) {
            return lines;
        }
        String place = isServer ? "__fish_is_nth_token 1" : condition + "; and __fish_is_nth_token 2";
        return lines + "complete -c millrace -n '%s' -f -a '%s'\n".formatted(place, command.words());
    }

    private String cases() {
        return each(command -> "    %s) next='%s' flags='%s' ;;\n"
                .formatted(
                        command.pattern(),
                        command.name().isEmpty() ? "" : command.words(),
                        String.join(" ", command.flags())));
    }

    private String each(Function<Command, String> lines) {
        return commands.stream().map(lines).collect(joining());
    }

    private Command server() {
        return commands.get(commands.size() - 1);
    }

    /** The help of migrate lists each --from-x, and says that it has a --to-x. */
    private static List<String> flagsIn(String help) {
        TreeSet<String> flags = new TreeSet<>(List.of("-h", "--help"));
        FLAG.matcher(help).results().map(MatchResult::group).forEach(flag -> {
            flags.add(flag);
            flags.add(flag.replace("--from-", "--to-"));
        });
        return List.copyOf(flags);
    }

    private static String help(String command) {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrintStream out = new PrintStream(text, true, UTF_8);
        new Main(Map.of(), out, out).run(command, "-h");
        return text.toString(UTF_8);
    }
}
