package io.millrace.jetstream.model;

import java.util.regex.Pattern;

/** Where consumers and snapshots may deliver. */
public final class DeliverSubjects {
    private static final Pattern RESERVED =
            Pattern.compile("\\$JS\\.(([^.]+\\.)?API(\\.|$)|(ACK|FC|EVENT)\\.)|_G?R_\\.");

    private DeliverSubjects() {}

    /** Whether a stored message that was sent there would pass for a request, an ack, an advisory or a service's answer. */
    public static boolean isReserved(String subject) {
        return RESERVED.matcher(subject).lookingAt();
    }
}
