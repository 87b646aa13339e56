package io.millrace.jetstream.model;

import java.util.Locale;

/** An enum that travels as its name in lower case. Its first constant stands in when the member is absent. */
public interface WireEnum {
    String name();

    default String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }
}
