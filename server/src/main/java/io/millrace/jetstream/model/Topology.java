package io.millrace.jetstream.model;

/** Whether a server's JetStream stands alone, which decides whether anything may have more than one replica. */
public enum Topology {
    STANDALONE,
    CLUSTERED;

    void checkReplicas(int replicas) {
        ErrorCode.STREAM_REPLICAS_NOT_SUPPORTED.throwIf(this == STANDALONE && replicas > 1);
    }
}
