package io.millrace.sim.model;

import io.millrace.sim.SimClient.Received;

/** A message to publish, or one that is stored; only the latter has a sequence and a time. */
public record Msg(long sequence, long timeNanos, String subject, String headers, String payload) {
    public Msg(String subject, String headers, String payload) {
        this(0, 0, subject, headers, payload);
    }

    Msg storedAs(long storedSequence, long storedNanos) {
        return new Msg(storedSequence, storedNanos, subject, headers, payload);
    }

    /** The value of a header, or an empty string. */
    public String header(String name) {
        return new Received(subject, "", headers, payload).header(name);
    }

    public long accountedBytes(boolean inMemory) {
        int overhead = inMemory ? 16 : headers.isEmpty() ? 30 : 34;
        return (long) overhead + subject.length() + headers.length() + payload.length();
    }

    boolean matches(String filter) {
        int at = 0;
        for (int i = 0; i < filter.length(); i++) {
            char wanted = filter.charAt(i);
            if (at == subject.length() || wanted == '>') {
                return at < subject.length();
            } else if (wanted == '*') {
                int dot = subject.indexOf('.', at);
                at = dot < 0 ? subject.length() : dot;
            } else if (subject.charAt(at++) != wanted) {
                return false;
            }
        }
        return at == subject.length();
    }

    @Override
    public String toString() {
        return sequence + ":" + subject;
    }
}
