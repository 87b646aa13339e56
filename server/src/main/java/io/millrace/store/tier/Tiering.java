package io.millrace.store.tier;

import io.millrace.io.Bucket;
import io.millrace.io.Worker;

/**
 * The bucket that a store moves old messages to.
 *
 * @param worker waits for the bucket, side by side
 */
public record Tiering(Bucket bucket, Worker worker) {}
