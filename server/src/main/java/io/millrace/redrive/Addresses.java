package io.millrace.redrive;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.TransformConfig;
import io.millrace.subject.SubjectTransform;
import io.millrace.subject.Subjects;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Where to publish so that a stream stores the message under a given subject, in spite of its subject transform. */
final class Addresses {
    /** Begins a token that stands in for a wildcard; its position in the source follows. */
    private static final String STAND_IN = "\0";

    private final List<String> captured;
    private final SubjectTransform transform;
    private final boolean isRandom;
    private final String[] source;
    private final String[] destination;

    Addresses(StreamConfig config) {
        TransformConfig mapping = config.subjectTransform();
        String from = mapping == null || mapping.src().isEmpty() ? ">" : mapping.src();
        String to = mapping == null ? "" : mapping.dest();
        captured = config.subjects();
        transform = SubjectTransform.of(from, to);
        isRandom = to.toLowerCase(Locale.ROOT).contains("random(");
        source = tokens(from);
        String[] probe = source.clone();
        Arrays.setAll(probe, i -> isWildcard(source[i]) ? STAND_IN + i : source[i]);
        destination = tokens(storedAs(String.join(".", probe)));
    }

    /** Null if there is none. */
    @Nullable
    String leadingTo(String stored) {
        if (leads(stored, stored)) {
            return stored;
        }
        String reversed = reverse(stored);
        return leads(reversed, stored) ? reversed : null;
    }

    private boolean leads(String address, String stored) {
        return Subjects.isValidLiteral(address)
                && captured.stream().anyMatch(filter -> Subjects.matches(filter, address))
                && !(isRandom && Subjects.matches(String.join(".", source), address))
                && storedAs(address).equals(stored);
    }

    /** A guess, which is right if the transform keeps each wildcard's token whole. */
    private String reverse(String stored) {
        String[] given = tokens(stored);
        String[] address = source.clone();
        for (int at = 0; at < Math.min(given.length, destination.length); at++) {
            for (int i = 0; i < source.length; i++) {
                if (destination[at].equals(STAND_IN + i)) {
                    int end = source[i].equals(">") ? given.length : at + 1;
                    address[i] = String.join(".", Arrays.copyOfRange(given, at, end));
                }
            }
        }
        return String.join(".", address);
    }

    private String storedAs(String address) {
        ByteSink stored = new ByteSink(address.length());
        return transform.apply(Slice.of(address), stored)
                ? stored.viewIn(new Slice()).toString()
                : address;
    }

    private static boolean isWildcard(String token) {
        return token.equals("*") || token.equals(">");
    }

    private static String[] tokens(String subject) {
        return subject.split("\\.", -1);
    }
}
