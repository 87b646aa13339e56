package io.millrace.net;

import io.millrace.config.ClientOptions;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.ServerEncoder;
import java.io.StringWriter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Renders INFO. Any thread may use it. */
final class InfoLine {
    private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[.*]|[^:]*):(\\d{1,5})");

    private final JsonFactory json;
    private final ServerInfo server;
    private final ClientOptions options;
    private final String host;

    /** 0 stands for the port that is bound. */
    private final int advertisedPort;

    InfoLine(JsonFactory json, ServerInfo server, ClientOptions options) {
        this.json = json;
        this.server = server;
        this.options = options;
        String address = options.clientAdvertise() != null ? options.clientAdvertise() : options.host();
        Matcher parts = HOST_AND_PORT.matcher(address);
        boolean hasPort = parts.matches();
        host = (hasPort ? parts.group(1) : address).replace("[", "").replace("]", "");
        advertisedPort = hasPort ? Integer.parseInt(parts.group(2)) : 0;
    }

    /** With an account, it is the INFO that tells a client which one it has joined. */
    String render(ClientIdentity client, int boundPort, @Nullable String account, boolean lameDuck) {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = json.createGenerator(ObjectWriteContext.empty(), text)) {
            out.writeStartObject()
                    .writeStringProperty("server_id", server.id())
                    .writeStringProperty("server_name", server.name())
                    .writeStringProperty("version", ServerInfo.COMPATIBLE_VERSION)
                    .writeNumberProperty("proto", 1)
                    .writeStringProperty("go", "java" + Runtime.version().feature())
                    .writeStringProperty("host", host)
                    .writeNumberProperty("port", advertisedPort != 0 ? advertisedPort : boundPort)
                    .writeBooleanProperty("headers", !options.noHeaderSupport())
                    .writeNumberProperty("max_payload", options.maxPayload());
            if (server.jetStream()) {
                out.writeBooleanProperty("jetstream", true);
            }
            out.writeNumberProperty("client_id", client.id()).writeStringProperty("client_ip", client.host());
            if (server.domain() != null && !server.domain().isEmpty()) {
                out.writeStringProperty("domain", server.domain());
            }
            if (lameDuck) {
                out.writeBooleanProperty("ldm", true);
            }
            if (account != null) {
                out.writeBooleanProperty("connect_info", true).writeStringProperty("remote_account", account);
            }
            out.writeNumberProperty("api_lvl", server.apiLevel()).writeEndObject();
        }
        return ServerEncoder.info(text.toString());
    }
}
