package io.millrace.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.ObjectStoreOptions;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;

/** An HTTP server on loopback that answers as a test tells it, down to the byte. */
final class ScriptedService implements AutoCloseable {
    interface Script {
        void play(Request request) throws IOException, InterruptedException;
    }

    /** Header names are in lower case. */
    record Request(String line, Map<String, String> headers, InputStream in, Socket socket) {
        boolean isList() {
            return line.contains("list-type=2");
        }

        void send(String text) throws IOException {
            socket.getOutputStream().write(text.getBytes(UTF_8));
        }

        void invite() throws IOException {
            if (headers.containsKey("expect")) {
                send("HTTP/1.1 100 Continue\r\n\r\n");
            }
        }

        byte[] body() throws IOException {
            invite();
            return in.readNBytes(Integer.parseInt(headers.getOrDefault("content-length", "0")));
        }

        void begin(int status, String... lines) throws IOException {
            send("HTTP/1.1 " + status + " X\r\n" + String.join("\r\n", lines) + "\r\n\r\n");
        }

        void answer(int status, String body, String... lines) throws IOException {
            String more = lines.length == 0 ? "" : "\r\n" + String.join("\r\n", lines);
            begin(status, "Content-Length: " + body.getBytes(UTF_8).length + more);
            send(body);
        }

        /** Leaves a body unasked for, if the client has asked before sending it. */
        void refuse(int status, String code, String... lines) throws IOException {
            if (!headers.containsKey("expect")) {
                body();
            }
            String error = "<Error><Code>" + code + "</Code><Message>As\nscripted</Message></Error>";
            answer(status, code == null ? "<html>Oops</html>" : error, lines);
        }

        void list(String nextToken, String... keys) throws IOException {
            StringBuilder page = new StringBuilder("<ListBucketResult><IsTruncated>" + (nextToken != null));
            page.append("</IsTruncated>");
            if (nextToken != null) {
                page.append("<NextContinuationToken>" + nextToken + "</NextContinuationToken>");
            }
            for (String key : keys) {
                page.append("<Contents><Key>" + key + "</Key></Contents>");
            }
            answer(200, page + "</ListBucketResult>");
        }

        /** Until the service closes. */
        void fallSilent() throws InterruptedException {
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
    final List<Socket> connections = new CopyOnWriteArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ServerSocket listener;
    private volatile Script script = Request::fallSilent;

    ScriptedService() {
        try {
            listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
            listener.setReceiveBufferSize(64 << 10);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(this::accept);
    }

    ObjectStoreOptions options() {
        return new ObjectStoreOptions(
                "test", "p/", URI.create("http://127.0.0.1:" + listener.getLocalPort()), "us-east-1");
    }

    void plays(Script next) {
        script = next;
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                socket.setTcpNoDelay(true);
                connections.add(socket);
                threads.execute(() -> serve(socket));
            }
        } catch (IOException e) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            InputStream in = new BufferedInputStream(socket.getInputStream());
            while (true) {
                String first = line(in);
                Map<String, String> headers = new HashMap<>();
                for (String line = line(in); !line.isEmpty(); line = line(in)) {
                    String[] parts = line.split(": ", 2);
                    headers.put(parts[0].toLowerCase(Locale.ROOT), parts[1]);
                }
                Request request = new Request(first, headers, in, socket);
                Script now = script;
                requests.add(request);
                now.play(request);
            }
        } catch (IOException | InterruptedException e) {
            // Either side has hung up.
        }
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
        for (Socket socket : connections) {
            socket.close();
        }
    }
}
