package io.millrace.jwt;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * What a {@code .creds} file holds.
 *
 * @param jwt empty if the file has only a seed
 */
public record Creds(String jwt, Signer signer) {
    /** Its failure names the file, and shows nothing of what is in it. */
    public static Creds read(Path file) throws IOException {
        List<String> lines = Files.readString(file).lines().map(String::strip).toList();
        try {
            return new Creds(first(lines, "eyJ"), Signer.ofSeed(KeyKind.USER, first(lines, "SU")));
        } catch (IllegalArgumentException e) {
            throw new IOException(file + " holds no seed of a user's NKey", e);
        }
    }

    private static String first(List<String> lines, String opening) {
        return lines.stream()
                .filter(line -> line.startsWith(opening))
                .findFirst()
                .orElse("");
    }

    @Override
    public String toString() {
        return "Creds[" + signer + "]";
    }
}
