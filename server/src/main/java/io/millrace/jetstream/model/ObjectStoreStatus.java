package io.millrace.jetstream.model;

import java.util.List;

/**
 * How one server fares with its object store.
 *
 * @param place the service, bucket and prefix; empty for a reader who may not know them
 */
public record ObjectStoreStatus(String place, @OmitEmpty List<BucketTrouble> troubles) {}
