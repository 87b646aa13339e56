package io.millrace.cli;

import io.millrace.net.HeldPort;
import io.millrace.server.Server;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * Starts a server in a scratch folder, uses it briefly and stops it, twice, so that the second start is a recovery. The
 * launcher archives the classes that this loads. Nearly all of an archive stays in memory, so this leaves out what only
 * some servers need, such as TLS and clusters.
 */
public final class TrainingRun {
    private static final int REPLY_TIMEOUT_MILLIS = 10_000;
    private static final String CONFIG = """
            listen: 127.0.0.1:-1
            ping_interval: "2m"
            jetstream { max_memory_store: 1MB }
            authorization { user: trainer, password: "%s" }
            """;

    private TrainingRun() {}

    /** The one argument is the scratch folder. */
    public static void main(String[] args) throws IOException {
        Main.configureLibraries();
        Preloading netty = new Preloading();
        netty.close();
        Path folder = Path.of(args[0]);
        String password = UUID.randomUUID().toString();
        Path config = Files.writeString(folder.resolve("training.conf"), CONFIG.formatted(password));
        Arguments arguments = new Arguments("-c", config.toString(), "-js", "-sd", folder + "/store");
        train(new ServeCommand(arguments, Main.environment(), netty, new HeldPort()), password);
        train(new ServeCommand(arguments, Main.environment(), netty, new HeldPort()), password);
    }

    private static void train(ServeCommand command, String password) throws IOException {
        command.prepare();
        try (Server server = command.start();
                Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(
                    new InetSocketAddress(server.config().options().client().host(), server.clientPort()));
            socket.setSoTimeout(REPLY_TIMEOUT_MILLIS);
            new TrainingClient(socket, password).converse();
        }
    }
}
