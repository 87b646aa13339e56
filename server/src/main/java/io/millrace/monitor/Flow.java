package io.millrace.monitor;

import io.millrace.net.ClientReport;

/** Messages in one direction, and the bytes of their headers and payloads. */
record Flow(long msgs, long bytes) {
    static Flow in(ClientReport.Traffic traffic) {
        return new Flow(traffic.inMessages(), traffic.inBytes());
    }

    static Flow out(ClientReport.Traffic traffic) {
        return new Flow(traffic.outMessages(), traffic.outBytes());
    }

    Flow plus(Flow other) {
        return new Flow(msgs + other.msgs, bytes + other.bytes);
    }
}
