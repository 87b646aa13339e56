package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;

/** Sends a server the usual kinds of traffic. A refusal is a failure, since it would leave the real work undone. */
final class TrainingClient {
    private static final int BURST = 100;
    private static final String PAYLOAD = "x".repeat(100);

    private final Socket socket;
    private final BufferedReader replies;

    TrainingClient(Socket socket, String password) throws IOException {
        this.socket = socket;
        this.replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
        send("CONNECT {\"verbose\":false,\"protocol\":1,\"headers\":true,\"no_responders\":true,"
                + "\"user\":\"trainer\",\"pass\":\"" + password + "\"}\r\n");
        send("PING\r\nSUB inbox.* 1\r\n");
    }

    void converse() throws IOException {
        request("$JS.API.INFO", "");
        request("$JS.API.STREAM.CREATE.S", "{\"name\":\"S\",\"subjects\":[\"s.>\"],\"allow_direct\":true}");
        request(
                "$JS.API.CONSUMER.CREATE.S.C",
                "{\"stream_name\":\"S\",\"config\":{\"durable_name\":\"C\",\"ack_policy\":\"explicit\"}}");
        requestBurst("inbox.", PAYLOAD);
        requestBurst("s.", PAYLOAD);
        consumeBurst();
        requestBurst("$JS.API.DIRECT.GET.S.s.", "");
        request("$JS.API.STREAM.MSG.GET.S", "{\"last_by_subj\":\"s.0\"}");
        request("$JS.API.STREAM.INFO.S", "");
        request("$JS.API.STREAM.NAMES", "");
        request("$JS.API.CONSUMER.INFO.S.C", "");
        watch();
        request("$JS.API.STREAM.PURGE.S", "{\"filter\":\"s.1\",\"keep\":1}");
    }

    /** As a client does to watch a bucket or to list its keys. */
    private void watch() throws IOException {
        send("SUB watch 2\r\n");
        request("$JS.API.CONSUMER.CREATE.S.W", """
                {"stream_name":"S","config":{"name":"W","deliver_subject":"watch","filter_subject":"s.0",\
                "deliver_policy":"last_per_subject","ack_policy":"none","max_deliver":1,"flow_control":true,\
                "idle_heartbeat":60000000000,"mem_storage":true,"num_replicas":1}}""");
        receive();
        request("$JS.API.CONSUMER.DELETE.S.W", "");
    }

    private void requestBurst(String prefix, String body) throws IOException {
        StringBuilder burst = new StringBuilder();
        for (int i = 0; i < BURST; i++) {
            burst.append(publish(prefix + i, "inbox." + i, body));
        }
        send(burst.toString());
        for (int i = 0; i < BURST; i++) {
            receive();
        }
    }

    private void consumeBurst() throws IOException {
        send(publish("$JS.API.CONSUMER.MSG.NEXT.S.C", "inbox.pull", "{\"batch\":" + BURST + "}"));
        StringBuilder acks = new StringBuilder();
        for (int i = 1; i < BURST; i++) {
            acks.append(publish(receive()[3], "", "+ACK"));
        }
        send(acks + publish(receive()[3], "inbox.ack", "+ACK"));
        receive();
    }

    private void request(String subject, String body) throws IOException {
        send(publish(subject, "inbox.api", body));
        receive();
    }

    private static String publish(String subject, String reply, String body) {
        return "PUB " + subject + (reply.isEmpty() ? "" : " " + reply) + " " + body.length() + "\r\n" + body + "\r\n";
    }

    /** Returns the fields of the next message's first line. */
    private String[] receive() throws IOException {
        String line;
        do {
            line = readLine();
        } while (!line.startsWith("MSG ") && !line.startsWith("HMSG "));
        String content = readLine();
        if (content.startsWith("NATS/1.0 ") || content.contains("\"err_code\"")) {
            throw new IOException("a request was refused: " + line + " " + content);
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
        socket.getOutputStream().write(lines.getBytes(UTF_8));
    }
}
