package io.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;

/** A blocking client for loopback that hides nothing of the protocol. A read that takes too long fails the test. */
public final class WireClient implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 30_000;

    private final Socket socket;
    private final InputStream in;
    private final Map<Integer, Queue<WireMessage>> received = new HashMap<>();
    private final List<String> errors = new ArrayList<>();
    private String info;
    private int lastSid;

    private WireClient(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        in = new BufferedInputStream(socket.getInputStream(), 1024);
        info = line().substring("INFO ".length());
    }

    /** Reads the greeting, and sends nothing. */
    public static WireClient open(int port) {
        try {
            return new WireClient(port);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Connects with headers and no-responders on. Each option, such as {@code "echo":false}, overrides a default. */
    public static WireClient connect(int port, String... options) {
        List<String> fields = new ArrayList<>(
                List.of("\"verbose\":false,\"pedantic\":false,\"headers\":true,\"no_responders\":true"));
        fields.addAll(List.of(options));
        return open(port).send("CONNECT {" + String.join(",", fields) + "}\r\n").flush();
    }

    /** The JSON of the latest INFO. */
    public String info() {
        return info;
    }

    /** The texts of the -ERR lines read so far. */
    public List<String> errors() {
        return errors;
    }

    public WireClient send(String text) {
        return send(text.getBytes(UTF_8));
    }

    public WireClient send(byte[] bytes) {
        try {
            socket.getOutputStream().write(bytes);
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Tells the server that nothing more will be sent. */
    public void endOutput() throws IOException {
        socket.shutdownOutput();
    }

    /** Returns the sid once the server has the subscription. */
    public int sub(String filter) {
        return sub(filter, "");
    }

    public int sub(String filter, String queue) {
        send("SUB " + filter + " " + queue + " " + ++lastSid + "\r\n").flush();
        return lastSid;
    }

    public void unsub(int sid) {
        send("UNSUB " + sid + "\r\n").flush();
    }

    /** Headers are whole lines, such as {@code Nats-Msg-Id: 1}. */
    public WireClient pub(String subject, String payload, String... headers) {
        return pubWithReply(subject, "", payload, headers);
    }

    public WireClient pubWithReply(String subject, String reply, String payload, String... headers) {
        String block = headers.length == 0 ? "" : "NATS/1.0\r\n" + String.join("\r\n", headers) + "\r\n\r\n";
        String sizes =
                (block.isEmpty() ? "" : block.getBytes(UTF_8).length + " ") + (block + payload).getBytes(UTF_8).length;
        String verb = block.isEmpty() ? "PUB " : "HPUB ";
        return send(verb + subject + " " + reply + " " + sizes + "\r\n" + block + payload + "\r\n");
    }

    /** The first reply, which may be a status such as 503. */
    public WireMessage request(String subject, String payload, String... headers) {
        String inbox = "_INBOX." + UUID.randomUUID();
        int sid = ++lastSid;
        send("SUB " + inbox + " " + sid + "\r\n");
        WireMessage reply = pubWithReply(subject, inbox, payload, headers).next(sid);
        send("UNSUB " + sid + "\r\n");
        return reply;
    }

    /** Waits for the subscription's next message. */
    public WireMessage next(int sid) {
        while (queueOf(sid).isEmpty()) {
            handle(line());
        }
        return queueOf(sid).remove();
    }

    /** Takes the messages that the subscription has after a {@link #flush}. */
    public List<WireMessage> drain(int sid) {
        flush();
        List<WireMessage> messages = List.copyOf(queueOf(sid));
        queueOf(sid).clear();
        return messages;
    }

    /** Returns when the server has read everything sent so far. */
    public WireClient flush() {
        send("PING\r\n");
        for (String line = line(); !line.equals("PONG"); line = line()) {
            handle(line);
        }
        return this;
    }

    /** The next line as it came, without its ending. */
    public String line() {
        String line = lineOrNull();
        if (line == null) {
            throw new AssertionError("The server hung up. Errors: " + errors);
        }
        return line;
    }

    /** Reads, answering nothing, until the server hangs up. */
    public List<String> linesUntilClosed() {
        List<String> lines = new ArrayList<>();
        for (String line = lineOrNull(); line != null; line = lineOrNull()) {
            lines.add(line);
        }
        return lines;
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Queue<WireMessage> queueOf(int sid) {
        return received.computeIfAbsent(sid, unused -> new ArrayDeque<>());
    }

    private void handle(String line) {
        String[] fields = line.split(" ", -1);
        switch (fields[0]) {
            case "MSG" -> readMessage(fields, 0, fields.length == 5);
            case "HMSG" -> readMessage(fields, Integer.parseInt(fields[fields.length - 2]), fields.length == 6);
            case "PING" -> send("PONG\r\n");
            case "INFO" -> info = line.substring("INFO ".length());
            case "-ERR" -> errors.add(line.substring("-ERR '".length(), line.length() - 1));
            case "+OK" -> {}
            default -> throw new AssertionError("Unexpected line: " + line);
        }
    }

    private void readMessage(String[] fields, int headerSize, boolean hasReply) {
        try {
            String block = new String(in.readNBytes(headerSize), UTF_8);
            byte[] payload = in.readNBytes(Integer.parseInt(fields[fields.length - 1]) - headerSize);
            if (!line().isEmpty()) {
                throw new AssertionError("A message is longer than announced");
            }
            int sid = Integer.parseInt(fields[2]);
            queueOf(sid).add(new WireMessage(fields[1], sid, hasReply ? fields[3] : "", block, payload));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String lineOrNull() {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        try {
            for (int next = in.read(); next != '\n'; next = in.read()) {
                if (next < 0) {
                    return null;
                }
                line.write(next);
            }
        } catch (SocketException reset) {
            return null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String text = line.toString(UTF_8);
        return text.endsWith("\r") ? text.substring(0, text.length() - 1) : text;
    }
}
