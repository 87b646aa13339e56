package io.millrace.config;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The settings that Millrace implements, each with its block and its names in a config file. */
public enum Key {
    SERVER_NAME(Section.TOP, "server_name"),
    SERVER_TAGS(Section.TOP, "server_tags"),
    SERVER_METADATA(Section.TOP, "server_metadata"),
    PID_FILE(Section.TOP, "pid_file pidfile"),
    PORTS_FILE_DIR(Section.TOP, "ports_file_dir"),
    FEATURE_FLAGS(Section.TOP, "feature_flags"),

    LISTEN(Section.TOP, "listen"),
    HOST(Section.TOP, "host net"),
    PORT(Section.TOP, "port"),
    CLIENT_ADVERTISE(Section.TOP, "client_advertise"),
    MAX_PAYLOAD(Section.TOP, "max_payload"),
    MAX_CONTROL_LINE(Section.TOP, "max_control_line"),
    MAX_PENDING(Section.TOP, "max_pending"),
    MAX_CONNECTIONS(Section.TOP, "max_connections max_conn"),
    MAX_SUBSCRIPTIONS(Section.TOP, "max_subscriptions max_subs"),
    MAX_CLOSED_CLIENTS(Section.TOP, "max_closed_clients"),
    MAX_SUB_TOKENS(Section.TOP, "max_sub_tokens max_subscription_tokens"),
    PING_INTERVAL(Section.TOP, "ping_interval"),
    PING_MAX(Section.TOP, "ping_max"),
    WRITE_DEADLINE(Section.TOP, "write_deadline"),
    WRITE_TIMEOUT(Section.TOP, "write_timeout"),
    LAME_DUCK_DURATION(Section.TOP, "lame_duck_duration"),
    LAME_DUCK_GRACE_PERIOD(Section.TOP, "lame_duck_grace_period"),
    NO_HEADER_SUPPORT(Section.TOP, "no_header_support"),
    NO_FAST_PRODUCER_STALL(Section.TOP, "no_fast_producer_stall"),

    HTTP(Section.TOP, "http"),
    /** Only {@code http} sets it. */
    HTTP_HOST(Section.TOP, ""),
    HTTP_PORT(Section.TOP, "http_port monitor_port"),
    HTTP_BASE_PATH(Section.TOP, "http_base_path"),

    HTTPS(Section.TOP, "https"),
    HTTPS_PORT(Section.TOP, "https_port"),

    WEBSOCKET(Section.TOP, "websocket ws"),
    WS_LISTEN(Section.WEBSOCKET, "listen"),
    WS_HOST(Section.WEBSOCKET, "host net"),
    WS_PORT(Section.WEBSOCKET, "port"),
    WS_ADVERTISE(Section.WEBSOCKET, "advertise"),
    WS_TLS(Section.WEBSOCKET, "tls"),
    WS_NO_TLS(Section.WEBSOCKET, "no_tls"),
    WS_SAME_ORIGIN(Section.WEBSOCKET, "same_origin"),
    WS_ALLOWED_ORIGINS(Section.WEBSOCKET, "allowed_origins allowed_origin allow_origins allow_origin origins origin"),
    WS_HANDSHAKE_TIMEOUT(Section.WEBSOCKET, "handshake_timeout"),
    WS_COMPRESSION(Section.WEBSOCKET, "compression compress"),
    WS_JWT_COOKIE(Section.WEBSOCKET, "jwt_cookie"),
    WS_USER_COOKIE(Section.WEBSOCKET, "user_cookie"),
    WS_PASSWORD_COOKIE(Section.WEBSOCKET, "pass_cookie"),
    WS_TOKEN_COOKIE(Section.WEBSOCKET, "token_cookie"),
    WS_NO_AUTH_USER(Section.WEBSOCKET, "no_auth_user"),
    WS_HEADERS(Section.WEBSOCKET, "headers"),
    WS_PING_INTERVAL(Section.WEBSOCKET, "ping_interval"),
    WS_AUTHORIZATION(Section.WEBSOCKET, "authorization authentication"),
    WS_USER(Section.WEBSOCKET_AUTHORIZATION, "user username"),
    WS_PASSWORD(Section.WEBSOCKET_AUTHORIZATION, "password pass"),
    WS_TOKEN(Section.WEBSOCKET_AUTHORIZATION, "token"),
    WS_AUTH_TIMEOUT(Section.WEBSOCKET_AUTHORIZATION, "timeout"),

    TLS(Section.TOP, "tls"),
    ALLOW_NON_TLS(Section.TOP, "allow_non_tls"),
    CLUSTER_TLS(Section.CLUSTER, "tls"),
    TLS_CERT_FILE(Section.TLS, "cert_file"),
    TLS_KEY_FILE(Section.TLS, "key_file"),
    TLS_CA_FILE(Section.TLS, "ca_file"),
    TLS_VERIFY(Section.TLS, "verify"),
    TLS_VERIFY_AND_MAP(Section.TLS, "verify_and_map"),
    TLS_INSECURE(Section.TLS, "insecure"),
    TLS_TIMEOUT(Section.TLS, "timeout"),
    TLS_HANDSHAKE_FIRST(Section.TLS, "handshake_first first immediate"),
    TLS_MIN_VERSION(Section.TLS, "min_version"),
    TLS_CIPHER_SUITES(Section.TLS, "cipher_suites"),
    TLS_CURVES(Section.TLS, "curve_preferences"),

    DEBUG(Section.TOP, "debug"),
    TRACE(Section.TOP, "trace"),
    TRACE_VERBOSE(Section.TOP, "trace_verbose"),
    TRACE_HEADERS(Section.TOP, "trace_headers"),
    MAX_TRACED_MSG_LEN(Section.TOP, "max_traced_msg_len"),
    LOG_TIME(Section.TOP, "logtime"),
    LOG_TIME_UTC(Section.TOP, "logtime_utc"),
    LOG_FILE(Section.TOP, "log_file logfile"),
    LOG_SIZE_LIMIT(Section.TOP, "log_size_limit logfile_size_limit"),
    LOG_MAX_FILES(Section.TOP, "log_max_num logfile_max_num"),

    ACCOUNTS(Section.TOP, "accounts"),
    SYSTEM_ACCOUNT(Section.TOP, "system_account system"),
    USERS(Section.ACCOUNT, "users"),
    DEFAULT_PERMISSIONS(Section.ACCOUNT, "default_permissions"),
    ACCOUNT_JETSTREAM(Section.ACCOUNT, "jetstream"),
    ACCOUNT_MAX_MEMORY(Section.ACCOUNT_JETSTREAM, "max_memory max_mem mem memory"),
    ACCOUNT_MAX_STORE(Section.ACCOUNT_JETSTREAM, "max_store max_file max_disk store disk"),
    ACCOUNT_MAX_STREAMS(Section.ACCOUNT_JETSTREAM, "max_streams streams"),
    ACCOUNT_MAX_CONSUMERS(Section.ACCOUNT_JETSTREAM, "max_consumers consumers"),
    ACCOUNT_MAX_ACK_PENDING(Section.ACCOUNT_JETSTREAM, "max_ack_pending"),
    ACCOUNT_MAX_BYTES_REQUIRED(Section.ACCOUNT_JETSTREAM, "max_bytes_required max_stream_bytes max_bytes"),
    ACCOUNT_MEMORY_PER_STREAM(Section.ACCOUNT_JETSTREAM, "mem_max_stream_bytes memory_max_stream_bytes"),
    ACCOUNT_STORE_PER_STREAM(Section.ACCOUNT_JETSTREAM, "disk_max_stream_bytes store_max_stream_bytes"),
    USER(Section.USER, "user username"),
    PASSWORD(Section.USER, "password pass"),
    USER_NKEY(Section.USER, "nkey"),
    USER_PERMISSIONS(Section.USER, "permissions permission authorization"),
    CONNECTION_TYPES(Section.USER, "allowed_connection_types connection_types clients"),

    EXPORTS(Section.ACCOUNT, "exports"),
    EXPORT_STREAM(Section.EXPORT, "stream"),
    EXPORT_SERVICE(Section.EXPORT, "service"),
    EXPORT_ACCOUNTS(Section.EXPORT, "accounts"),
    ACCOUNT_TOKEN_POSITION(Section.EXPORT, "account_token_position"),
    RESPONSE_TYPE(Section.EXPORT, "response_type response"),
    RESPONSE_THRESHOLD(Section.EXPORT, "response_threshold threshold response_max_time response_time"),
    EXPORT_ALLOW_TRACE(Section.EXPORT, "allow_trace"),
    LATENCY(Section.EXPORT, "latency"),
    LATENCY_SAMPLING(Section.LATENCY, "sampling"),
    LATENCY_SUBJECT(Section.LATENCY, "subject"),

    IMPORTS(Section.ACCOUNT, "imports"),
    IMPORT_STREAM(Section.IMPORT, "stream"),
    IMPORT_SERVICE(Section.IMPORT, "service"),
    PREFIX(Section.IMPORT, "prefix"),
    TO(Section.IMPORT, "to"),
    SHARE(Section.IMPORT, "share"),
    IMPORT_ALLOW_TRACE(Section.IMPORT, "allow_trace"),
    IMPORTED_ACCOUNT(Section.IMPORTED, "account"),
    IMPORTED_SUBJECT(Section.IMPORTED, "subject"),

    MAPPINGS(Section.TOP, "mappings maps"),
    ACCOUNT_MAPPINGS(Section.ACCOUNT, "mappings maps"),
    DESTINATION(Section.DESTINATION, "destination dest"),
    WEIGHT(Section.DESTINATION, "weight"),
    DESTINATION_CLUSTER(Section.DESTINATION, "cluster"),

    ACCOUNT_LIMITS(Section.ACCOUNT, "limits"),
    ACCOUNT_MAX_CONNECTIONS(Section.ACCOUNT_LIMITS, "max_connections max_conn"),
    ACCOUNT_MAX_SUBSCRIPTIONS(Section.ACCOUNT_LIMITS, "max_subscriptions max_subs"),
    ACCOUNT_MAX_PAYLOAD(Section.ACCOUNT_LIMITS, "max_payload max_pay"),
    ACCOUNT_MAX_LEAF_NODES(Section.ACCOUNT_LIMITS, "max_leafnodes max_leafs"),
    MESSAGE_TRACE(Section.ACCOUNT, "msg_trace trace_dest"),
    TRACE_DESTINATION(Section.MESSAGE_TRACE, "dest"),
    TRACE_SAMPLING(Section.MESSAGE_TRACE, "sampling"),

    NO_AUTH_USER(Section.TOP, "no_auth_user"),
    AUTHORIZATION(Section.TOP, "authorization"),
    AUTH_USER(Section.AUTHORIZATION, "user username"),
    AUTH_PASSWORD(Section.AUTHORIZATION, "password pass"),
    AUTH_TOKEN(Section.AUTHORIZATION, "token"),
    AUTH_TIMEOUT(Section.AUTHORIZATION, "timeout"),
    AUTH_USERS(Section.AUTHORIZATION, "users"),
    AUTH_DEFAULT_PERMISSIONS(Section.AUTHORIZATION, "default_permissions default_permission permissions"),

    AUTH_CALLOUT(Section.AUTHORIZATION, "auth_callout auth_hook"),
    CALLOUT_ISSUER(Section.CALLOUT, "issuer"),
    CALLOUT_ACCOUNT(Section.CALLOUT, "account acc"),
    CALLOUT_USERS(Section.CALLOUT, "auth_users users"),
    CALLOUT_XKEY(Section.CALLOUT, "xkey key"),
    CALLOUT_ALLOWED_ACCOUNTS(Section.CALLOUT, "allowed_accounts"),

    OPERATOR(Section.TOP, "operator operators root roots root_operator root_operators"),
    TRUSTED_KEYS(Section.TOP, "trusted_keys trusted"),
    DEFAULT_SENTINEL(Section.TOP, "default_sentinel"),
    RESOLVER(Section.TOP, "resolver account_resolver accounts_resolver"),
    RESOLVER_PRELOAD(Section.TOP, "resolver_preload"),
    RESOLVER_PINNED_ACCOUNTS(Section.TOP, "resolver_pinned_accounts"),
    RESOLVER_TYPE(Section.RESOLVER, "type"),
    RESOLVER_DIR(Section.RESOLVER, "dir"),
    RESOLVER_ALLOW_DELETE(Section.RESOLVER, "allow_delete"),
    RESOLVER_HARD_DELETE(Section.RESOLVER, "hard_delete"),
    RESOLVER_LIMIT(Section.RESOLVER, "limit"),
    RESOLVER_TTL(Section.RESOLVER, "ttl"),
    RESOLVER_INTERVAL(Section.RESOLVER, "interval"),
    RESOLVER_TIMEOUT(Section.RESOLVER, "timeout"),

    PUBLISH(Section.PERMISSIONS, "publish pub import"),
    SUBSCRIBE(Section.PERMISSIONS, "subscribe sub export"),
    ALLOW_RESPONSES(Section.PERMISSIONS, "allow_responses publish_allow_responses"),
    ALLOW(Section.RULES, "allow"),
    DENY(Section.RULES, "deny"),
    RESPONSES_MAX(Section.RESPONSES, "max max_msgs max_messages max_responses"),
    RESPONSES_EXPIRE(Section.RESPONSES, "expires expiration ttl"),

    CLUSTER(Section.TOP, "cluster"),
    /** Only a flag sets it: the listener's address and credentials as one URL. */
    CLUSTER_URL(Section.CLUSTER, ""),
    CLUSTER_NAME(Section.CLUSTER, "name"),
    CLUSTER_LISTEN(Section.CLUSTER, "listen"),
    CLUSTER_HOST(Section.CLUSTER, "host net"),
    CLUSTER_PORT(Section.CLUSTER, "port"),
    ROUTES(Section.CLUSTER, "routes"),
    CLUSTER_ADVERTISE(Section.CLUSTER, "advertise cluster_advertise"),
    NO_ADVERTISE(Section.CLUSTER, "no_advertise"),
    CONNECT_RETRIES(Section.CLUSTER, "connect_retries"),
    CLUSTER_PING_INTERVAL(Section.CLUSTER, "ping_interval"),
    CLUSTER_PING_MAX(Section.CLUSTER, "ping_max"),
    CLUSTER_WRITE_DEADLINE(Section.CLUSTER, "write_deadline"),
    CLUSTER_AUTHORIZATION(Section.CLUSTER, "authorization"),
    CLUSTER_USER(Section.CLUSTER_AUTHORIZATION, "user username"),
    CLUSTER_PASSWORD(Section.CLUSTER_AUTHORIZATION, "password pass"),
    CLUSTER_AUTH_TIMEOUT(Section.CLUSTER_AUTHORIZATION, "timeout"),

    LEAFNODES(Section.TOP, "leafnodes leaf"),
    DEFAULT_JS_DOMAIN(Section.TOP, "default_js_domain"),
    LEAF_LISTEN(Section.LEAFNODES, "listen"),
    LEAF_HOST(Section.LEAFNODES, "host net"),
    LEAF_PORT(Section.LEAFNODES, "port"),
    LEAF_TLS(Section.LEAFNODES, "tls"),
    LEAF_ADVERTISE(Section.LEAFNODES, "advertise leafnode_advertise"),
    LEAF_NO_ADVERTISE(Section.LEAFNODES, "no_advertise"),
    LEAF_MIN_VERSION(Section.LEAFNODES, "min_version minimum_version"),
    LEAF_RECONNECT(Section.LEAFNODES, "reconnect reconnect_delay reconnect_interval"),
    LEAF_DIAL_TIMEOUT(Section.LEAFNODES, "dial_timeout"),
    LEAF_WRITE_DEADLINE(Section.LEAFNODES, "write_deadline"),
    LEAF_ISOLATE(Section.LEAFNODES, "isolate isolate_leafnode_interest"),
    LEAF_AUTHORIZATION(Section.LEAFNODES, "authorization"),
    LEAF_AUTH_USER(Section.LEAF_AUTHORIZATION, "user username"),
    LEAF_AUTH_PASSWORD(Section.LEAF_AUTHORIZATION, "password pass"),
    LEAF_AUTH_NKEY(Section.LEAF_AUTHORIZATION, "nkey"),
    LEAF_AUTH_USERS(Section.LEAF_AUTHORIZATION, "users"),
    LEAF_AUTH_ACCOUNT(Section.LEAF_AUTHORIZATION, "account"),
    LEAF_AUTH_TIMEOUT(Section.LEAF_AUTHORIZATION, "timeout"),
    LEAF_USER(Section.LEAF_USER, "user username"),
    LEAF_USER_PASSWORD(Section.LEAF_USER, "password pass"),
    LEAF_USER_ACCOUNT(Section.LEAF_USER, "account"),
    LEAF_REMOTES(Section.LEAFNODES, "remotes"),
    REMOTE_URLS(Section.REMOTE, "url urls"),
    REMOTE_ACCOUNT(Section.REMOTE, "account local"),
    REMOTE_CREDENTIALS(Section.REMOTE, "credentials creds"),
    REMOTE_NKEY(Section.REMOTE, "nkey seed"),
    REMOTE_TLS(Section.REMOTE, "tls"),
    REMOTE_HUB(Section.REMOTE, "hub"),
    REMOTE_DENY_IMPORTS(Section.REMOTE, "deny_imports deny_import"),
    REMOTE_DENY_EXPORTS(Section.REMOTE, "deny_exports deny_export"),
    REMOTE_NO_RANDOMIZE(Section.REMOTE, "no_randomize dont_randomize"),
    REMOTE_IGNORE_DISCOVERED(Section.REMOTE, "ignore_discovered_servers"),
    REMOTE_ISOLATE(Section.REMOTE, "isolate"),
    REMOTE_REQUEST_ISOLATION(Section.REMOTE, "request_isolation"),
    REMOTE_DIAL_TIMEOUT(Section.REMOTE, "dial_timeout"),
    REMOTE_FIRST_INFO_TIMEOUT(Section.REMOTE, "first_info_timeout"),
    REMOTE_DISABLED(Section.REMOTE, "disabled"),

    JETSTREAM(Section.TOP, "jetstream"),
    TOP_LEVEL_STORE_DIR(Section.TOP, "store_dir storedir"),
    JETSTREAM_ENABLED(Section.JETSTREAM, "enabled enable"),
    STORE_DIR(Section.JETSTREAM, "store_dir store storedir"),
    MAX_MEMORY_STORE(Section.JETSTREAM, "max_memory_store max_mem_store max_mem"),
    MAX_FILE_STORE(Section.JETSTREAM, "max_file_store max_file"),
    SYNC_INTERVAL(Section.JETSTREAM, "sync_interval sync"),
    DOMAIN(Section.JETSTREAM, "domain"),
    UNIQUE_TAG(Section.JETSTREAM, "unique_tag"),
    STRICT(Section.JETSTREAM, "strict"),
    ENCRYPTION_KEY(Section.JETSTREAM, "key ek encryption_key"),
    PREVIOUS_ENCRYPTION_KEY(Section.JETSTREAM, "prev_key prev_ek prev_encryption_key"),
    CIPHER(Section.JETSTREAM, "cipher"),

    OBJECT_STORE(Section.JETSTREAM, "object_store"),
    BUCKET(Section.OBJECT_STORE, "bucket"),
    BUCKET_PREFIX(Section.OBJECT_STORE, "prefix"),
    BUCKET_ENDPOINT(Section.OBJECT_STORE, "endpoint"),
    BUCKET_REGION(Section.OBJECT_STORE, "region"),

    LIMITS(Section.JETSTREAM, "limits"),
    MAX_ACK_PENDING(Section.LIMITS, "max_ack_pending"),
    MAX_HA_ASSETS(Section.LIMITS, "max_ha_assets"),
    MAX_REQUEST_BATCH(Section.LIMITS, "max_request_batch"),
    DUPLICATE_WINDOW(Section.LIMITS, "duplicate_window"),
    DEFAULT_MAX_CONSUMERS(Section.LIMITS, "default_max_consumers"),

    BATCH(Section.LIMITS, "batch"),
    BATCH_MAX_INFLIGHT_PER_STREAM(Section.BATCH, "max_inflight_per_stream"),
    BATCH_MAX_INFLIGHT_TOTAL(Section.BATCH, "max_inflight_total"),
    BATCH_MAX_MESSAGES(Section.BATCH, "max_msgs"),
    BATCH_TIMEOUT(Section.BATCH, "timeout");

    private final Section section;
    private final String names;

    Key(Section section, String names) {
        this.section = section;
        this.names = names;
    }

    static @Nullable Key find(Section section, String lowerCaseName) {
        for (Key key : values()) {
            if (key.section == section && key.names().contains(lowerCaseName)) {
                return key;
            }
        }
        return null;
    }

    /** Judged by the name alone, so that it holds for unsupported keys and for variables too. */
    static boolean holdsSecret(String name) {
        return name.toLowerCase(Locale.ROOT)
                .matches(
                        ".*(pass|token|secret|seed|sentinel|resolver|routes|remotes|url|endpoint|users|accounts|key|ek$).*");
    }

    Section section() {
        return section;
    }

    List<String> names() {
        return names.isEmpty() ? List.of() : List.of(names.split(" ", -1));
    }
}
