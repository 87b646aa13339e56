package io.millrace.jetstream.model;

import java.util.List;
import java.util.Objects;

/**
 * What {@code millrace migrate} and the server say to each other. A stream that is being moved here is a mirror with
 * these keys in its metadata. It is said to be arriving, and the update that removes them promotes it.
 */
public final class Migration {
    /** Marks the command's own API requests, which concern the copy and not the origin. */
    public static final String HEADER = "Millrace-Migration";

    /** {@link #BY_MIRROR} or {@link #BY_COMMAND}. */
    public static final String FED_KEY = "millrace.migration";

    public static final String BY_MIRROR = "mirror";
    public static final String BY_COMMAND = "command";

    /** Present if clients are served by passing their requests on to the mirror's external API. */
    public static final String RELAY_KEY = "millrace.migration.relay";

    /** Present while the origin may have given up its subjects. */
    public static final String SWITCHING_KEY = "millrace.migration.switching";

    /** The subjects that the stream will capture, with spaces between them. */
    public static final String SUBJECTS_KEY = "millrace.migration.subjects";

    /** What the command notes of the origin's stream: its config, and when it was created. */
    public static final String CONFIG_KEY = "millrace.migration.config";

    public static final String CREATED_KEY = "millrace.migration.created";

    static final List<String> KEYS = List.of(FED_KEY, RELAY_KEY, SWITCHING_KEY, SUBJECTS_KEY, CONFIG_KEY, CREATED_KEY);

    /** Followed by the stream and the name of a {@link Step}. */
    public static final String PREFIX = "$JS.API.MIGRATE.";

    private Migration() {}

    public enum Step {
        /**
         * Followed by the sequence of the message before, the sequence, the time, the length of the headers, and the
         * subject in URL-safe base64. The body is the headers and the payload, so that the largest message still fits.
         */
        STORE,
        /** Takes a {@link Trim}. */
        TRIM,
        /** Takes a {@link SourcePosition}. */
        ADVANCE_SOURCE,
        FORGET_CONSUMERS,
        /** Takes the origin's {@link ConsumerInfo}. */
        ADOPT_CONSUMER
    }

    /** Uses up the sequences through {@code lastSeq}, and removes what the origin no longer has. */
    public record Trim(long lastSeq, List<Range> gone) {
        public Trim {
            gone.forEach(Objects::requireNonNull);
        }
    }

    /** How far a source has been read, which its messages cannot tell once they are gone. */
    public record SourcePosition(StreamSource source, long seq) {
        public SourcePosition {
            Objects.requireNonNull(source);
        }
    }

    /** Both ends are included. */
    public record Range(long first, long last) {}
}
