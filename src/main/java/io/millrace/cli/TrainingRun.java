package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.Millrace;
import io.millrace.config.ServerOptions;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.slf4j.LoggerFactory;

/**
 * Starts a server in a scratch folder, uses it briefly and stops it, twice, so that the second start is a recovery. The
 * launcher archives the classes that this loads.
 */
public final class TrainingRun {
    private static final int REPLY_TIMEOUT_MILLIS = 10_000;
    private static final String CONFIG = """
            listen: 127.0.0.1:-1
            http: 127.0.0.1:-1
            ping_interval: "2m"
            jetstream { max_memory_store: 1MB }
            """;

    private final Socket socket;
    private final BufferedReader replies;

    private TrainingRun(Socket socket) throws IOException {
        this.socket = socket;
        this.replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }

    /** The one argument is the scratch folder. */
    public static void main(String[] args) throws IOException {
        Main.configureLibraries();
        Path folder = Path.of(args[0]);
        Path config = Files.writeString(folder.resolve("training.conf"), CONFIG);
        ServerOptions options =
                new Arguments("-c", config.toString(), "-js", "-sd", folder + "/store").toOptions(Map.of());
        ((Log) LoggerFactory.getILoggerFactory()).configure(options.log());
        train(options);
        train(options);
    }

    private static void train(ServerOptions options) throws IOException {
        try (Millrace server = Millrace.start(options);
                Socket client = connect(options, server.clientPort());
                Socket probe = connect(options, server.monitorPort())) {
            new TrainingRun(client).converse();
            probe.getOutputStream().write("GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n".getBytes(UTF_8));
            probe.getInputStream().readAllBytes();
        }
    }

    private static Socket connect(ServerOptions options, int port) throws IOException {
        Socket socket = new Socket(Proxy.NO_PROXY);
        socket.connect(new InetSocketAddress(options.client().host(), port));
        socket.setSoTimeout(REPLY_TIMEOUT_MILLIS);
        return socket;
    }

    private void converse() throws IOException {
        send("CONNECT {\"verbose\":false,\"protocol\":1,\"headers\":true,\"no_responders\":true}\r\nSUB inbox 1");
        request("inbox", "hello");
        request("$JS.API.INFO", "");
        request("$JS.API.STREAM.CREATE.S", "{\"name\":\"S\",\"subjects\":[\"s.>\"],\"allow_direct\":true}");
        request("s.a", "hello");
        request("$JS.API.STREAM.INFO.S", "");
        request("$JS.API.STREAM.NAMES", "");
        request("$JS.API.DIRECT.GET.S.s.a", "");
        request(
                "$JS.API.CONSUMER.CREATE.S.C",
                "{\"stream_name\":\"S\",\"config\":{\"durable_name\":\"C\",\"ack_policy\":\"explicit\"}}");
        String ackSubject = request("$JS.API.CONSUMER.MSG.NEXT.S.C", "{\"batch\":1,\"no_wait\":true}")[3];
        request(ackSubject, "+ACK");
        request("$JS.API.CONSUMER.INFO.S.C", "");
    }

    /** Returns the fields of the reply's first line. A refusal would leave the classes of the real work unloaded. */
    private String[] request(String subject, String body) throws IOException {
        send("PUB " + subject + " inbox " + body.length() + "\r\n" + body);
        String line;
        do {
            line = readLine();
        } while (!line.startsWith("MSG ") && !line.startsWith("HMSG "));
        String content = readLine();
        if (content.startsWith("NATS/1.0 ") || content.contains("\"err_code\"")) {
            throw new IOException(subject + " was refused: " + content);
        }
        return line.split(" ", -1);
    }

    private String readLine() throws IOException {
        String line = replies.readLine();
        if (line == null) {
            throw new EOFException("the server closed the connection");
        }
        return line;
    }

    private void send(String lines) throws IOException {
        socket.getOutputStream().write((lines + "\r\n").getBytes(UTF_8));
    }
}
