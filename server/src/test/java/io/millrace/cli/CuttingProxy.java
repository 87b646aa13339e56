package io.millrace.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Passes on one client's connection until a publish is refused, which to the server is as if the client were killed. */
final class CuttingProxy implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    /** @param passes is asked about the subject of each publish, and may take its time */
    CuttingProxy(int serverPort, Predicate<String> passes) throws IOException {
        new Thread(() -> serve(serverPort, passes)).start();
    }

    String url() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    private void serve(int serverPort, Predicate<String> passes) {
        try (Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            Thread answers = new Thread(() -> passAnswers(server, client));
            answers.start();
            InputStream in = new BufferedInputStream(client.getInputStream());
            for (String line = line(in); !line.isEmpty(); line = line(in)) {
                String[] words = line.strip().split(" ", -1);
                boolean isPublish = words[0].endsWith("PUB");
                if (isPublish && !passes.test(words[1])) {
                    break;
                }
                server.getOutputStream().write(line.getBytes(ISO_8859_1));
                server.getOutputStream()
                        .write(in.readNBytes(isPublish ? Integer.parseInt(words[words.length - 1]) + 2 : 0));
            }
            server.shutdownOutput();
            answers.join();
            ended.complete(null);
        } catch (IOException | InterruptedException | RuntimeException e) {
            ended.completeExceptionally(e);
        }
    }

    private static void passAnswers(Socket server, Socket client) {
        try {
            server.getInputStream().transferTo(client.getOutputStream());
        } catch (IOException hungUp) {
            // Either side may.
        }
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c = in.read(); c >= 0; c = c == '\n' ? -1 : in.read()) {
            line.append((char) c);
        }
        return line.toString();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        ended.join();
    }
}
