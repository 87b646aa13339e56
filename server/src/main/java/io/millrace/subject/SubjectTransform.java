package io.millrace.subject;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * Maps the subjects that match a source filter to a destination format, such as {@code orders.*} to
 * {@code shard.{{partition(4,1)}}.$1}. It allocates nothing per subject, and serves one thread.
 */
public final class SubjectTransform {
    private final Slice source;
    private final TokenWriter[] writers;
    private final SubjectTokens tokens;

    private SubjectTransform(String source, int sourceTokens, TokenWriter[] writers) {
        this.source = Slice.of(source);
        this.writers = writers;
        this.tokens = new SubjectTokens(sourceTokens);
    }

    public static SubjectTransform of(String source, String destination) {
        return of(source, destination, () -> ThreadLocalRandom.current().nextLong());
    }

    /**
     * An empty source matches every subject, and an empty destination changes none.
     *
     * @param random serves the function {@code random}
     * @throws IllegalArgumentException with the reason in nats-server's words
     */
    public static SubjectTransform of(String source, String destination, RandomGenerator random) {
        String filter = source.isEmpty() ? ">" : source;
        List<String> from = split(filter);
        List<String> to = split(destination);
        if (!destination.isEmpty()) {
            MappingFunctions.checkSyntax(to);
        }
        boolean tailsAgree = destination.isEmpty() || from.contains(">") == to.contains(">");
        if (!Subjects.isValidFilter(filter) || to.contains("*") || !tailsAgree) {
            throw new IllegalArgumentException("invalid subject");
        }
        if (destination.isEmpty()) {
            return new SubjectTransform(filter, 0, new TokenWriter[] {(tokens, out) -> out.put(tokens.subject())});
        }
        int[] wildcards = IntStream.range(0, from.size())
                .filter(i -> from.get(i).equals("*"))
                .toArray();
        MappingFunctions functions = new MappingFunctions(wildcards, from.contains(">") ? from.size() - 1 : -1, random);
        return new SubjectTransform(
                filter, from.size(), to.stream().map(functions::compile).toArray(TokenWriter[]::new));
    }

    private static List<String> split(String subject) {
        return Arrays.asList(subject.split("\\.", -1));
    }

    /** Appends the mapped subject. If the subject does not match the source, appends nothing and returns false. */
    public boolean apply(Slice subject, ByteSink out) {
        if (!Subjects.matches(source, subject)) {
            return false;
        }
        tokens.wrap(subject);
        writers[0].write(tokens, out);
        for (int i = 1; i < writers.length; i++) {
            writers[i].write(tokens, out.putByte('.'));
        }
        return true;
    }

    /** Writes what one token of the destination stands for. */
    interface TokenWriter {
        void write(SubjectTokens tokens, ByteSink out);
    }
}
