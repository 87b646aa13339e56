package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.server.Server;
import io.millrace.testing.WireClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What the tests of monitoring share: three accounts, and ways to ask. */
final class Watched {
    static final String ACCOUNTS = """
            accounts {
              APP { users: [{user: app, password: secret-pw}] }
              OTHER { users: [{user: other, password: secret-pw, permissions: {publish: {deny: hidden}}}] }
              SYS { users: [{user: sys, password: secret-pw}] }
            }
            system_account: SYS
            """;
    static final String HTTP = "http: \"127.0.0.1:-1\"\n";

    private Watched() {}

    static String[] login(String user, String name) {
        return new String[] {"\"user\":\"" + user + "\",\"pass\":\"secret-pw\",\"protocol\":1,\"name\":\"" + name + "\""
        };
    }

    static JsonNode json(String text) {
        return JsonMapper.shared().readTree(text);
    }

    static JsonNode ask(WireClient client, String subject, String body) {
        return json(client.request(subject, body).text());
    }

    static List<String> each(JsonNode list, String member) {
        return list.valueStream().map(item -> item.path(member).asString()).toList();
    }

    /** The body, whatever the status. */
    static String get(Server server, String target) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.monitorPort())) {
            socket.getOutputStream()
                    .write(("GET " + target + " HTTP/1.1\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2)[1];
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
