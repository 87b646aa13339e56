package io.millrace.config;

import io.millrace.subject.Subjects;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Subjects that an account offers to others.
 *
 * @param accounts who may import them, besides imports that are {@linkplain Import#authorised authorised} already; null
 *     for anyone
 * @param accountTokenPosition the token, counted from 1, that must be the importing account's name; 0 for none
 * @param responseThreshold how long the way back stays open after a request, or after the last of many responses
 * @param allowTrace whether a message trace may follow a request into this account
 */
public record Export(
        Kind kind,
        String subject,
        @Nullable Set<String> accounts,
        int accountTokenPosition,
        ResponseType responseType,
        Duration responseThreshold,
        @Nullable Latency latency,
        boolean allowTrace) {
    public static final Duration DEFAULT_RESPONSE_THRESHOLD = Duration.ofMinutes(2);

    /** A stream's messages flow to the importer. A service's requests come from it, and responses go back. */
    public enum Kind {
        STREAM,
        SERVICE
    }

    public enum ResponseType {
        SINGLETON,
        STREAM,
        CHUNKED
    }

    /**
     * Measurements of a service are published to {@code subject} in its account.
     *
     * @param samplingPercent from 1 to 100, or {@link #BY_HEADERS}
     */
    public record Latency(int samplingPercent, String subject) {
        /** Those requests are measured whose tracing headers ask for it. */
        public static final int BY_HEADERS = 0;
    }

    public static Export toAnyone(Kind kind, String subject) {
        return new Export(kind, subject, null, 0, ResponseType.SINGLETON, DEFAULT_RESPONSE_THRESHOLD, null, false);
    }

    /** Whether the account may have that import, whose subject must be valid. */
    public boolean admits(String importer, Import wanted) {
        if (kind != wanted.kind()
                || !Subjects.isValidFilter(subject)
                || !Subjects.isSubset(wanted.subject(), subject)) {
            return false;
        }
        if (accountTokenPosition > 0) {
            String[] tokens = wanted.subject().split("\\.", -1);
            if (accountTokenPosition > tokens.length || !tokens[accountTokenPosition - 1].equals(importer)) {
                return false;
            }
        }
        return accounts == null || accounts.contains(importer) || wanted.authorised();
    }
}
