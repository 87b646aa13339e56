package io.millrace.monitor;

/**
 * The answer to a {@link Query}, whatever carries it.
 *
 * @param status as in HTTP
 * @param body what is written as JSON, unless it is an {@link Exposition}
 */
public record Report(int status, Object body) {
    static final int OK = 200;

    static Report ok(Object body) {
        return new Report(OK, body);
    }
}
