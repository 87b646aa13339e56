package io.millrace.cluster.route;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;

/**
 * The name of a cluster.
 *
 * @param dynamic made up, since no server so far was given one
 */
record ClusterName(String text, boolean dynamic) {
    static ClusterName read(ByteSource in) {
        return new ClusterName(in.getSizedText(), in.getByte() != 0);
    }

    ByteSink writeTo(ByteSink out) {
        return out.putSized(text).putByte(dynamic ? 1 : 0);
    }

    boolean conflictsWith(ClusterName other) {
        return !dynamic && !other.dynamic && !text.equals(other.text);
    }

    /** The name that two servers settle on, the same at both. */
    ClusterName agreedWith(ClusterName other) {
        return dynamic && (!other.dynamic || other.text.compareTo(text) > 0) ? other : this;
    }
}
