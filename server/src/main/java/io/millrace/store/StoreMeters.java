package io.millrace.store;

import io.millrace.io.LatencyHistogram;
import java.util.concurrent.atomic.LongAdder;

/** What is counted for monitoring over all of a store's streams, since the start. Any thread may use it. */
public record StoreMeters(LatencyHistogram syncs, LongAdder redeliveries) {}
