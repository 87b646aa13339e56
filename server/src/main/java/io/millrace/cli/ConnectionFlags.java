package io.millrace.cli;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.client.Endpoint;
import io.millrace.config.ConfigException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** How a command is told of its server, with the flags and variables of the {@code nats} command. */
final class ConnectionFlags {
    static final String USAGE = """
            Connection:
              -s, --server <url,url>   nats:// or tls://[user:password@ or token@]host:port
                                       (default: $NATS_URL, else nats://127.0.0.1:4222)
              --user <name>, --password <password>   ($NATS_USER, $NATS_PASSWORD)
              --token <token>          ($NATS_TOKEN)
              --creds <file>           A credentials file ($NATS_CREDS)
              --nkey <file>            A file with an NKey seed ($NATS_NKEY)
              --tlsca <file>           The authorities to trust ($NATS_CA)
              --tlscert <file>, --tlskey <file>      A client certificate and its key ($NATS_CERT, $NATS_KEY)
              --tlsfirst               Begin with the TLS handshake
              --js-domain <domain>     The JetStream domain to ask
            """;
    private static final String DEFAULT_URL = "nats://127.0.0.1:4222";

    private final ParseResult parsed;
    private final Map<String, String> environment;

    ConnectionFlags(ParseResult parsed, Map<String, String> environment) {
        this.parsed = parsed;
        this.environment = environment;
    }

    static CommandSpec addTo(CommandSpec command) {
        command.addOption(OptionSpec.builder("-s", "-server", "--server")
                .type(String.class)
                .build());
        List.of("user", "password", "token", "creds", "nkey", "tlsca", "tlscert", "tlskey", "js-domain")
                .forEach(name -> command.addOption(Subcommands.option(name, String.class)));
        return command.addOption(Subcommands.option("tlsfirst", boolean.class));
    }

    /** Returns the work's exit status, or prints why it failed and returns 1. */
    int run(String command, PrintStream err, ToIntFunction<Api> work) {
        try (Api api = connect(command)) {
            return work.applyAsInt(api);
        } catch (ClientException e) {
            err.println("millrace: " + LogFormat.escape(String.valueOf(e.getMessage())));
            return 1;
        }
    }

    /** To the first of the servers that lets it in. */
    Api connect(String command) {
        String domain = parsed.matchedOptionValue("--js-domain", "");
        if (!domain.matches("[^\\s.*>]*")) {
            throw new ConfigException("--js-domain must be a name without spaces, dots or wildcards");
        }
        String urls = value("--server", "NATS_URL");
        List<String> failures = new ArrayList<>();
        // A comma that is followed by the rest of a password separates nothing.
        for (String url : (urls == null ? DEFAULT_URL : urls).split(",(?![^/]*@)", -1)) {
            try {
                Api api = endpoint(url.strip()).connect(command, "the server");
                return domain.isEmpty() ? api : api.inDomain(domain);
            } catch (ClientException e) {
                failures.add(String.valueOf(e.getMessage()));
            }
        }
        throw new ClientException(String.join("; ", failures));
    }

    private Endpoint endpoint(String url) {
        String user = value("--user", "NATS_USER");
        String token = value("--token", "NATS_TOKEN");
        boolean byToken = token != null && (user == null || parsed.hasMatchedOption("--token"));
        return new Endpoint(
                url,
                byToken ? token : user,
                byToken ? null : value("--password", "NATS_PASSWORD"),
                file("--creds", "NATS_CREDS"),
                file("--nkey", "NATS_NKEY"),
                file("--tlsca", "NATS_CA"),
                file("--tlscert", "NATS_CERT"),
                file("--tlskey", "NATS_KEY"),
                parsed.hasMatchedOption("--tlsfirst"));
    }

    private @Nullable Path file(String flag, String variable) {
        String name = value(flag, variable);
        return name == null ? null : Path.of(name);
    }

    private @Nullable String value(String flag, String variable) {
        String value = parsed.matchedOptionValue(flag, environment.getOrDefault(variable, ""));
        return value.isEmpty() ? null : value;
    }
}
