package io.millrace.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.testing.TestServer;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterOutputStream;

/** A blocking WebSocket client that shows the upgrade and the frames. */
final class WebSocketClient implements AutoCloseable {
    final Socket socket;
    final String response;
    int compressedFrames;
    int closeStatus;

    private final DataInputStream in;

    /** Headers are whole lines. */
    WebSocketClient(int port, String path, String... headers) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) TestServer.PATIENCE.toMillis());
        in = new DataInputStream(socket.getInputStream());
        StringBuilder request = new StringBuilder("GET " + path + " HTTP/1.1\r\nHost: example.com\r\n"
                + "Upgrade: websocket\r\nConnection: keep-alive, Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                + "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n");
        Arrays.stream(headers).forEach(line -> request.append(line).append("\r\n"));
        socket.getOutputStream().write((request + "\r\n").getBytes(ISO_8859_1));
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) in.readUnsignedByte());
        }
        response = head.toString();
    }

    WebSocketClient send(String text) throws IOException {
        return send(0x82, text.getBytes(ISO_8859_1));
    }

    WebSocketClient sendCompressed(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        OutputStream deflating = new DeflaterOutputStream(bytes, new Deflater(6, true), true);
        deflating.write(text.getBytes(ISO_8859_1));
        deflating.flush();
        return send(0xc2, Arrays.copyOf(bytes.toByteArray(), bytes.size() - 4));
    }

    WebSocketClient send(int opening, byte[] payload) throws IOException {
        socket.getOutputStream().write(FrameReaderTest.frame(opening, payload, 0x12345678));
        return this;
    }

    /** The payloads of the frames up to one that holds the text, or up to the close frame. */
    String readUntil(String wanted) throws IOException {
        StringBuilder text = new StringBuilder();
        while (text.indexOf(wanted) < 0) {
            int opening = in.readUnsignedByte();
            int code = in.readUnsignedByte();
            byte[] payload =
                    in.readNBytes(code == 127 ? (int) in.readLong() : code == 126 ? in.readUnsignedShort() : code);
            if (opening == 0x88) {
                closeStatus = (payload[0] << 8) | (payload[1] & 0xff);
                break;
            }
            text.append(new String(opening == 0xc2 ? inflate(payload) : payload, ISO_8859_1));
        }
        return text.toString();
    }

    String readToTheEnd() throws IOException {
        return readUntil("\0never");
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private byte[] inflate(byte[] payload) throws IOException {
        compressedFrames++;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream inflating = new InflaterOutputStream(bytes, new Inflater(true))) {
            inflating.write(payload);
            inflating.write(new byte[] {0, 0, -1, -1});
        }
        return bytes.toByteArray();
    }
}
