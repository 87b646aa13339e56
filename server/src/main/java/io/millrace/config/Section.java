package io.millrace.config;

import java.util.List;

/**
 * The blocks of a config file, each with the nats-server keys that Millrace knows but does not implement. To implement
 * one, move it from here to {@link Key}.
 */
enum Section {
    TOP("at the top level", """
            resolver_tls
            ocsp ocsp_cache proxies proxy_protocol
            gateway mqtt syslog remote_syslog
            """, """
            disable_sublist_cache no_sublist_cache connect_error_reports reconnect_error_reports
            prof_port prof_block_rate no_system_account no_system no_sys_acc
            """),
    ACCOUNT("in an account", "", "nkey"),
    ACCOUNT_JETSTREAM("in an account's jetstream block", "", "cluster_traffic"),
    EXPORT("in an export", "", ""),
    LATENCY("in an export's latency block", "", ""),
    IMPORT("in an import", "", ""),
    IMPORTED("in an import's stream or service", "", ""),
    DESTINATION("in a mapping's destination", "", ""),
    ACCOUNT_LIMITS("in an account's limits", "", ""),
    MESSAGE_TRACE("in msg_trace", "", ""),
    USER("in a user", "proxy_required", ""),
    AUTHORIZATION("in the authorization block", "proxy_required", ""),
    CALLOUT("in the auth_callout block", "", ""),
    RESOLVER("in the resolver block", "", ""),
    WEBSOCKET("in the websocket block", "", ""),
    WEBSOCKET_AUTHORIZATION("in websocket's authorization block", "", ""),
    TLS("in a tls block", """
            certs certificates pinned_certs connection_rate_limit verify_cert_and_check_known_urls
            allow_insecure_cipher_suites cert_store cert_match_by cert_match cert_match_skip_invalid ca_certs_match
            ocsp_peer
            """, ""),
    PERMISSIONS("in permissions", "", ""),
    RULES("in permissions to publish or subscribe", "", ""),
    RESPONSES("in allow_responses", "", ""),
    CLUSTER("in the cluster block", "permissions", "pool_size accounts compression connect_backoff write_timeout"),
    CLUSTER_AUTHORIZATION(
            "in the cluster's authorization block",
            "token users permissions default_permission default_permissions auth_callout auth_hook",
            ""),
    LEAFNODES("in the leafnodes block", "", "compression write_timeout"),
    LEAF_AUTHORIZATION("in the authorization block of leafnodes", "proxy_required", ""),
    LEAF_USER("in a user of leafnodes", "proxy_required", ""),
    REMOTE("in a remote", "proxy", """
            compression ws_compress ws_compression websocket_compress websocket_compression
            ws_no_masking websocket_no_masking jetstream_cluster_migrate js_cluster_migrate
            """),
    JETSTREAM("in the jetstream block", "tpm extension_hint", """
            max_outstanding_catchup max_buffered_size max_buffered_msgs request_queue_limit info_queue_limit
            meta_compact meta_compact_size meta_compact_sync max_concurrent_io
            """),
    OBJECT_STORE("in jetstream's object_store block", "", ""),
    LIMITS("in jetstream's limits block", "", ""),
    BATCH("in jetstream's limits.batch block", "", ""),
    FEATURE_FLAGS(
            "in the feature_flags block", "js_ack_fc_v2 js_api_reply_v2", "js_raft_delete_range js_snapshot_sources");

    private final String place;
    private final String unsupported;
    private final String withoutEffect;

    Section(String place, String unsupported, String withoutEffect) {
        this.place = place;
        this.unsupported = unsupported;
        this.withoutEffect = withoutEffect;
    }

    String place() {
        return place;
    }

    /** Ignoring one of these would leave the server more open, or less connected, than its operator believes. */
    List<String> unsupported() {
        return words(unsupported);
    }

    /** These tune parts of nats-server that Millrace does not have. */
    List<String> withoutEffect() {
        return words(withoutEffect);
    }

    private static List<String> words(String text) {
        return text.isEmpty() ? List.of() : List.of(text.strip().split("\\s", -1));
    }
}
