package io.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A message as a {@link WireClient} received it. What it lacks is empty. */
@SuppressWarnings("ArrayRecordComponent")
public record WireMessage(String subject, int sid, String reply, String headerBlock, byte[] payload) {
    public String text() {
        return new String(payload, UTF_8);
    }

    /** Such as {@code 409 Consumer Deleted}, or empty. */
    public String statusLine() {
        return headerBlock
                .lines()
                .findFirst()
                .orElse("")
                .replace("NATS/1.0", "")
                .trim();
    }

    /** The code in the status line, or 0. */
    public int status() {
        return statusLine().isEmpty() ? 0 : Integer.parseInt(statusLine().substring(0, 3));
    }

    /** The first value of that header, or null. */
    public String header(String name) {
        return headerBlock
                .lines()
                .filter(line -> line.startsWith(name + ":"))
                .map(line -> line.substring(name.length() + 1).trim())
                .findFirst()
                .orElse(null);
    }
}
