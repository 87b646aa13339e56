package io.millrace.config;

import io.millrace.subject.Renaming;
import io.millrace.subject.Subjects;

/**
 * Subjects of another account that an account uses. An import has no effect while that account is missing, or has no
 * export that admits it.
 *
 * @param subject as the exporting account knows it
 * @param localSubject as the importing account knows it: {@code subject} itself, {@code subject} after a prefix, or
 *     another subject in which each {@code *} of {@code subject} is {@code *} (in order) or {@code $1}, {@code $2}...
 * @param share whether a service is told who the requester is, and not just its account
 * @param allowTrace whether a message trace may follow a stream's message into this account
 * @param authorised whether a valid activation token vouches for it, so that a private export admits it
 */
public record Import(
        Export.Kind kind,
        String account,
        String subject,
        String localSubject,
        boolean share,
        boolean allowTrace,
        boolean authorised) {

    public static Import of(Export.Kind kind, String account, String subject, String localSubject) {
        return new Import(kind, account, subject, localSubject, false, false, false);
    }

    /**
     * From the importing account's names to the exporting account's.
     *
     * @throws IllegalArgumentException if the two subjects do not fit each other
     */
    public Renaming toExporter() {
        return kind == Export.Kind.SERVICE && !Subjects.hasWildcard(subject)
                ? Renaming.allTo(localSubject, subject)
                : Renaming.of(subject, localSubject).reversed();
    }
}
