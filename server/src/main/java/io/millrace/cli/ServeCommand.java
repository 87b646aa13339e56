package io.millrace.cli;

import io.millrace.config.ConfigException;
import io.millrace.config.PlannedPort;
import io.millrace.config.ServerOptions;
import io.millrace.config.Settings;
import io.millrace.net.HeldPort;
import io.millrace.server.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnknownHostException;
import java.nio.file.InvalidPathException;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a server until a signal ends it. Signals wait in a queue, so one that arrives during the start is not lost. */
final class ServeCommand {
    private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

    private enum Event {
        INT,
        TERM,
        HUP,
        USR1,
        USR2,
        TERMINATED
    }

    private final Supplier<ServerOptions> source;
    private final @Nullable String configFile;
    private final ServerOptions options;
    private final boolean jvmSparesUsr2;
    private final Log log;
    private final HeldPort port;
    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
    private boolean lameDuck;

    /** The port is the caller's to close, should the start fail. */
    ServeCommand(Arguments arguments, Map<String, String> environment, Preloading netty, HeldPort port) {
        this.port = port;
        this.source = () -> arguments.toOptions(environment);
        this.configFile = arguments.value(Flag.CONFIG);
        Settings settings = arguments.toSettings(environment);
        PlannedPort planned = PlannedPort.aheadOfJwts(settings);
        if (planned != null) {
            netty.close();
            port.open(planned);
        }
        this.options = settings.toOptions();
        this.log = (Log) LoggerFactory.getILoggerFactory();
        this.jvmSparesUsr2 = environment.containsKey("_JAVA_SR_SIGNUM");
    }

    /** Returns the exit status. */
    int run() {
        try (Server server = start()) {
            boolean serving = true;
            while (serving) {
                serving = handle(events.take(), server);
            }
            return 0;
        } catch (UnknownHostException e) {
            log.fatal("Cannot resolve the address to listen on, " + e.getMessage(), null);
        } catch (IOException | UncheckedIOException e) {
            log.fatal(String.valueOf(e.getMessage()), null);
        } catch (InterruptedException | RuntimeException | Error e) {
            log.fatal("Internal error", e); // without an exit here, the server's threads would keep the process alive
        }
        return 1;
    }

    /** Comes before {@link #run} or {@link #start}. A failure here cannot be logged. */
    void prepare() throws IOException {
        for (Event event : Event.values()) {
            if (event != Event.TERMINATED) {
                trap(event);
            }
        }
        log.configure(options.log());
    }

    Server start() throws IOException {
        if (PlannedPort.opensEarly(options)) {
            port.open(PlannedPort.of(options));
        }
        if (configFile != null) {
            LOG.info("Using configuration file: {}", configFile);
        }
        Server server = Server.start(options, port);
        if (configFile != null) {
            server.config().readFrom(source);
        }
        server.config().addFirst(next -> log.prepare(next.log()));
        server.onTermination(() -> events.add(Event.TERMINATED));
        return server;
    }

    private void trap(Event event) {
        try {
            Signals.trap(event.name(), () -> events.add(event));
        } catch (ReflectiveOperationException e) {
            LOG.warn("SIG{} cannot be handled on this system", event);
        }
    }

    /** Returns whether to go on serving. */
    private boolean handle(Event event, Server server) {
        if (event == Event.TERMINATED) {
            return false;
        }
        // An orchestrator sends SIGTERM right after asking for lame duck mode, and expects the drain to finish.
        if (event == Event.TERM && lameDuck) {
            LOG.info("SIGTERM is ignored in lame duck mode; SIGINT stops the server at once");
            return true;
        }
        LOG.info("Trapped SIG{}", event);
        switch (event) {
            case HUP -> reload(server);
            case USR1 -> log.reopen();
            case USR2 -> enterLameDuck(server);
            default -> {
                return false;
            }
        }
        return true;
    }

    private static void reload(Server server) {
        try {
            server.config().reload();
            server.config().options().notices().forEach(notice -> LOG.warn("{}", notice));
            LOG.info("Reloaded server configuration");
        } catch (ConfigException | InvalidPathException | IOException e) {
            LOG.error("Failed to reload server configuration, and nothing has changed: {}", e.getMessage());
        }
    }

    /** Unless told otherwise, HotSpot sends itself SIGUSR2 to pause threads, and a profiler must not stop the server. */
    private void enterLameDuck(Server server) {
        if (jvmSparesUsr2) {
            lameDuck = true;
            server.lameDuck();
        } else {
            LOG.warn("SIGUSR2 is ignored: lame duck mode needs _JAVA_SR_SIGNUM, which bin/millrace sets");
        }
    }
}
