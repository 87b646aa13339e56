package io.millrace.cli;

import io.millrace.config.Key;
import java.util.List;

/** The flags of nats-server that Millrace implements, in the order of the help text. */
enum Flag {
    CONFIG("c config", "file", "Read this config file; flags override it"),
    TEST("t", "", "Check the config file and exit"),
    HOST("a addr net", "host", "Listen on this address (default: MILLRACE_HOST, else 127.0.0.1)", Key.HOST),
    PORT("p port", "port", "Port for clients (default: 4222; -1 picks a free one)", Key.PORT),
    HTTP_PORT("m http_port", "port", "Port for HTTP monitoring", Key.HTTP_PORT),
    HTTPS_PORT("ms https_port", "port", "Port for HTTPS monitoring", Key.HTTPS_PORT),
    NAME("n name server_name", "name", "Name of the server (default: its id)", Key.SERVER_NAME),
    CLIENT_ADVERTISE("client_advertise", "host:port", "Address that clients are told", Key.CLIENT_ADVERTISE),
    USER("user", "name", "The one user who may connect", Key.AUTH_USER),
    PASSWORD("pass", "password", "That user's password, plain or a bcrypt hash", Key.AUTH_PASSWORD),
    TOKEN("auth", "token", "The token that clients must give", Key.AUTH_TOKEN),
    TLS("tls", "", "Require TLS of clients", Key.TLS),
    TLS_CERT("tlscert", "file", "The server's certificate, as PEM", Key.TLS_CERT_FILE),
    TLS_KEY("tlskey", "file", "Its private key, as PEM", Key.TLS_KEY_FILE),
    TLS_VERIFY("tlsverify", "", "Require certificates of clients", Key.TLS_VERIFY),
    TLS_CA("tlscacert", "file", "The authorities that sign them, as PEM", Key.TLS_CA_FILE),
    JETSTREAM("js jetstream", "", "Turn JetStream on", Key.JETSTREAM_ENABLED),
    STORE_DIR("sd store_dir", "folder", "JetStream's store (default: ~/.local/share/millrace)", Key.STORE_DIR),
    CLUSTER("cluster cluster_listen", "url", "Listen for routes, as in nats://0.0.0.0:6222", Key.CLUSTER_URL),
    CLUSTER_NAME("cluster_name", "name", "Name of the cluster", Key.CLUSTER_NAME),
    ROUTES("routes", "url,url", "Other servers of the cluster", Key.ROUTES),
    CLUSTER_ADVERTISE("cluster_advertise", "host:port", "Address that other servers are told", Key.CLUSTER_ADVERTISE),
    NO_ADVERTISE("no_advertise", "", "Tell clients no addresses of the cluster", Key.NO_ADVERTISE),
    CONNECT_RETRIES(
            "connect_retries", "count", "Attempts to reach a lost server that is not in --routes", Key.CONNECT_RETRIES),
    PID_FILE("P pid", "file", "Write the process id to this file", Key.PID_FILE),
    PORTS_FILE_DIR("ports_file_dir", "folder", "Write the bound addresses to a file here", Key.PORTS_FILE_DIR),
    LOG_FILE("l log", "file", "Log to this file instead of standard error", Key.LOG_FILE),
    LOG_SIZE_LIMIT("log_size_limit", "size", "Rotate the log file at this size", Key.LOG_SIZE_LIMIT),
    LOG_TIME("T logtime", "", "Put the time on log lines (default; -T=false turns it off)", Key.LOG_TIME),
    LOG_TIME_UTC("logtime_utc", "", "Log times in UTC", Key.LOG_TIME_UTC),
    DEBUG("D debug", "", "Log details", Key.DEBUG),
    TRACE("V trace", "", "Log protocol traffic", Key.TRACE),
    TRACE_VERBOSE("VV", "", "Log the system account's traffic too", Key.TRACE, Key.TRACE_VERBOSE),
    DEBUG_AND_TRACE("DV", "", "Both -D and -V", Key.DEBUG, Key.TRACE),
    DEBUG_AND_TRACE_VERBOSE("DVV", "", "Both -D and -VV", Key.DEBUG, Key.TRACE, Key.TRACE_VERBOSE),
    MAX_TRACED_MSG_LEN("max_traced_msg_len", "bytes", "Cut traced payloads to this length", Key.MAX_TRACED_MSG_LEN),
    SIGNAL("sl signal", "signal[=pid]", "Send stop, quit, term, ldm, reopen or reload to a pid or pid file"),
    VERSION("v version", "", "Print the versions and exit"),
    HELP("h help", "", "Print this text and exit");

    /** Refused by name. To implement one, move it to the table above. */
    static final List<String> UNSUPPORTED = words("help_tls s syslog r remote_syslog profile test_reload");

    private final String names;
    private final String parameter;
    private final String help;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable
    private final List<Key> keys;

    Flag(String names, String parameter, String help, Key... keys) {
        this.names = names;
        this.parameter = parameter;
        this.help = help;
        this.keys = List.of(keys);
    }

    /** Without dashes. */
    List<String> names() {
        return words(names);
    }

    boolean takesValue() {
        return !parameter.isEmpty();
    }

    /** The settings that take this flag's value. */
    List<Key> keys() {
        return keys;
    }

    /** A name as the documentation writes it. */
    static String dashed(String name) {
        return (name.length() <= 2 || name.equals("DVV") ? "-" : "--") + name;
    }

    static String usage() {
        StringBuilder usage = new StringBuilder("""
                Usage: millrace [flags]
                       millrace store ls|verify|repair|dump [-h]
                       millrace import <nats-server's store_dir> [-h]
                       millrace migrate plan|start|status|finish|abort [-h]
                       millrace redrive <dead-letter stream> [-h]
                       millrace explain <stream> <consumer> | <subject> [-h]
                       millrace doctor [<url>|<folder>] [-h]

                Every flag takes one dash or two.

                """);
        for (Flag flag : values()) {
            String spellings =
                    String.join(", ", flag.names().stream().map(Flag::dashed).toList());
            String form = flag.takesValue() ? spellings + " <" + flag.parameter + ">" : spellings;
            usage.append("  %-34s %s\n".formatted(form, flag.help));
        }
        return usage.toString();
    }

    private static List<String> words(String text) {
        return List.of(text.split(" ", -1));
    }
}
