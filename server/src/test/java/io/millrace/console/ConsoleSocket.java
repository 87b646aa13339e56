package io.millrace.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.testing.TestServer;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import javax.net.SocketFactory;

/** The console's WebSocket, asked for with any headers. */
final class ConsoleSocket implements AutoCloseable {
    private static final int BINARY = 0x82;
    private static final int MASKED_SHORT_LENGTH = 0xfe;

    final int status;
    private final Socket socket;
    private final DataInputStream in;

    ConsoleSocket(SocketFactory sockets, int port, String... headers) throws IOException {
        socket = sockets.createSocket("127.0.0.1", port);
        socket.setSoTimeout((int) TestServer.PATIENCE.toMillis());
        in = new DataInputStream(socket.getInputStream());
        String request = "GET /ui/socket HTTP/1.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                + "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
                + String.join("\r\n", headers) + "\r\n\r\n";
        socket.getOutputStream().write(request.getBytes(UTF_8));
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) in.readUnsignedByte());
        }
        status = Integer.parseInt(head.substring(9, 12));
    }

    /** The members are JSON with single quotes. */
    boolean getsIn(String members) throws IOException {
        String connect = "CONNECT {'verbose':false" + (members.isEmpty() ? "" : ",") + members + "}\r\n";
        return say(connect.replace('\'', '"')).contains("PONG");
    }

    /** Returns all that the server sends before it has caught up, or closes. */
    String say(String lines) throws IOException {
        byte[] payload = (lines + "PING\r\n").getBytes(UTF_8);
        socket.getOutputStream()
                .write(ByteBuffer.allocate(8 + payload.length)
                        .put((byte) BINARY)
                        .put((byte) MASKED_SHORT_LENGTH)
                        .putShort((short) payload.length)
                        .putInt(0)
                        .put(payload)
                        .array());
        return readUntil("PONG");
    }

    String readUntil(String text) throws IOException {
        StringBuilder heard = new StringBuilder();
        while (heard.indexOf(text) < 0 && in.read() == BINARY) {
            int length = in.readUnsignedByte();
            heard.append(new String(in.readNBytes(length < 126 ? length : in.readUnsignedShort()), UTF_8));
        }
        return heard.toString();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
