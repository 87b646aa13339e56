package io.millrace.cli;

import io.millrace.config.ConfigException;
import io.millrace.config.Key;
import io.millrace.config.ServerOptions;
import io.millrace.config.Settings;
import io.millrace.config.Spelling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The flags of one invocation. */
final class Arguments {
    /** In the order given, so that the later of two flags for one setting wins. */
    private final Map<Flag, String> values = new LinkedHashMap<>();

    /** The model is built by hand because picocli's annotations cost start-up time in reflection. */
    Arguments(String... args) {
        CommandSpec command = CommandSpec.create();
        command.parser()
                .posixClusteredShortOptionsAllowed(false)
                .overwrittenOptionsAllowed(true)
                .expandAtFiles(false)
                .stopAtUnmatched(true)
                .unmatchedArgumentsAllowed(true);
        command.interpolateVariables(false);
        Map<String, Flag> byFirstName = new HashMap<>();
        for (Flag flag : Flag.values()) {
            OptionSpec option = option(flag);
            command.addOption(option);
            byFirstName.put(option.names()[0], flag);
        }
        ParseResult parsed;
        try {
            parsed = new CommandLine(command).parseArgs(args);
        } catch (ParameterException e) {
            throw new ConfigException(String.valueOf(e.getMessage()));
        }
        if (!parsed.unmatched().isEmpty()) {
            throw new ConfigException(refusal(parsed.unmatched().get(0)));
        }
        for (OptionSpec option : parsed.matchedOptions()) {
            Flag flag = byFirstName.get(option.names()[0]);
            values.remove(flag);
            values.put(flag, String.valueOf(option.<Object>getValue()));
        }
    }

    boolean isOn(Flag flag) {
        return "true".equals(values.get(flag));
    }

    /** An empty value, as a script passes for an unset variable, counts as none. */
    @Nullable
    String value(Flag flag) {
        String value = values.get(flag);
        return value == null || value.isEmpty() ? null : value;
    }

    /** The config file, if there is one, with the flags over it. */
    ServerOptions toOptions(Map<String, String> environment) {
        return toSettings(environment).toOptions();
    }

    Settings toSettings(Map<String, String> environment) {
        Settings settings = new Settings(environment);
        String file = value(Flag.CONFIG);
        if (file != null && !settings.readFile(Path.of(file)) && isOn(Flag.TEST)) {
            throw new ConfigException(file + ": config has no values or is empty");
        }
        for (Flag flag : values.keySet()) {
            String value = value(flag);
            if (value != null) {
                for (Key key : flag.keys()) {
                    settings.override(key, value, Flag.dashed(flag.names().get(0)));
                }
            }
        }
        return settings;
    }

    private static OptionSpec option(Flag flag) {
        List<String> names = new ArrayList<>();
        for (String name : flag.names()) {
            names.add("-" + name);
            names.add("--" + name);
        }
        OptionSpec.Builder option = OptionSpec.builder(names.toArray(new String[0]));
        return (flag.takesValue() ? option.type(String.class).arity("1") : option.type(boolean.class)).build();
    }

    /** Nothing after the flag's name is repeated, since it may be a password. */
    private static String refusal(String argument) {
        String typed = argument.split("=", 2)[0];
        if (!typed.startsWith("-")) {
            return "unrecognized command \"" + typed + "\"; -h lists the flags";
        }
        String name = typed.substring(typed.startsWith("--") ? 2 : 1);
        if (Flag.UNSUPPORTED.contains(name)) {
            return "flag " + typed + " is not supported yet";
        }
        List<String> known = new ArrayList<>();
        for (Flag flag : Flag.values()) {
            known.addAll(flag.names());
        }
        known.addAll(Flag.UNSUPPORTED);
        String nearest = Spelling.nearest(name, known);
        return "unknown flag " + typed
                + (nearest == null ? "; -h lists the flags" : "; did you mean " + Flag.dashed(nearest) + "?");
    }
}
