package io.millrace.cli;

import io.millrace.config.ConfigException;
import io.millrace.config.ServerOptions;
import io.millrace.net.HeldPort;
import io.millrace.net.Tls;
import io.millrace.server.Version;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.security.Security;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The {@code millrace} command. */
public final class Main {
    private final Map<String, String> environment;
    private final PrintStream out;
    private final PrintStream err;

    Main(Map<String, String> environment, PrintStream out, PrintStream err) {
        this.environment = environment;
        this.out = out;
        this.err = err;
    }

    public static void main(String[] args) {
        configureLibraries();
        System.exit(new Main(environment(), System.out, System.err).run(args));
    }

    static Map<String, String> environment() {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.putIfAbsent("HOME", System.getProperty("user.home")); // service managers often leave it unset
        return environment;
    }

    /** These are properties, not service files, so that they do not reach an application that embeds the server. */
    static void configureLibraries() {
        System.setProperty("slf4j.provider", LogProvider.class.getName());
        System.setProperty("slf4j.internal.verbosity", "WARN");
        // BouncyCastle would unpack native libraries into the temporary folder, for ciphers that are not used.
        System.setProperty("org.bouncycastle.native.cpu_variant", "java");
        System.setProperty("picocli.converters.excludes", "java.*");
        System.setProperty("picocli.disable.closures", "true");
        // Leak detection takes a stack trace for some of the buffers. The machine id only goes into channel ids, and
        // finding one scans the network interfaces and warns where none has a hardware address.
        System.getProperties().putIfAbsent("io.netty.leakDetection.level", "disabled");
        System.getProperties().putIfAbsent("io.netty.machineId", "02:00:00:00:00:00");
        // Netty's events for the flight recorder would load the recorder.
        System.getProperties().putIfAbsent("io.netty.jfr.enabled", "false");
        // The name of another server may come to exist, or move to a new address, at any moment.
        Security.setProperty("networkaddress.cache.ttl", "1");
        Security.setProperty("networkaddress.cache.negative.ttl", "1");
    }

    /** Returns the exit status. A first word without a dash names a command; without one, the flags are nats-server's. */
    int run(String... args) {
        try {
            return switch (args.length == 0 ? "" : args[0]) {
                case "store" -> StoreCommand.run(List.of(args).subList(1, args.length), environment, out, err);
                case "import" -> new ImportCommand(environment, out, err).run(args);
                case "migrate" -> new MigrateCommand(environment, out, err).run(args);
                case "redrive" -> new RedriveCommand(environment, out, err).run(args);
                case "explain" -> new ExplainCommand(environment, out, err).run(args);
                case "doctor" -> new DoctorCommand(environment, out, err).run(args);
                case "help" -> help();
                case "version" -> version();
                default -> runFlags(args);
            };
        } catch (ConfigException | InvalidPathException | IOException e) {
            say(String.valueOf(e.getMessage()));
            return 1;
        }
    }

    private int runFlags(String... args) throws IOException {
        try (HeldPort port = new HeldPort()) {
            return runFlags(args, port);
        }
    }

    private int runFlags(String[] args, HeldPort port) throws IOException {
        Preloading preloading = new Preloading();
        ServeCommand serve;
        try (preloading) {
            Arguments arguments = new Arguments(args);
            if (arguments.isOn(Flag.HELP)) {
                return help();
            }
            if (arguments.isOn(Flag.VERSION)) {
                return version();
            }
            String signal = arguments.value(Flag.SIGNAL);
            if (signal != null) {
                SignalCommand.run(signal);
                return 0;
            }
            if (arguments.isOn(Flag.TEST)) {
                return check(arguments);
            }
            serve = new ServeCommand(arguments, environment, preloading, port);
            serve.prepare();
        }
        return serve.run();
    }

    private int help() {
        out.print(Flag.usage());
        return 0;
    }

    /** Tools that start nats-server read its version from the first line. */
    private int version() {
        out.println("nats-server: v" + Version.NATS_SERVER);
        out.println("millrace: v" + Version.MILLRACE);
        return 0;
    }

    private int check(Arguments arguments) throws IOException {
        String file = arguments.value(Flag.CONFIG);
        if (file == null) {
            throw new ConfigException("-t needs a config file; name one with -c");
        }
        ServerOptions options = arguments.toOptions(environment);
        Tls.checkFiles(options);
        options.notices().forEach(this::say);
        say("configuration file " + file + " is valid");
        return 0;
    }

    private void say(String line) {
        err.println("millrace: " + LogFormat.escape(line));
    }
}
