package io.millrace.protocol;

import io.millrace.io.Slice;

/** What a client can ask for. Every argument is valid only during the call. */
public interface ClientOperations {
    void connect(Slice json);

    /** The same message object every time. The parser leaves its sender alone. */
    void publish(Message message);

    /** The queue is empty for a plain subscription. */
    void subscribe(Slice filter, Slice queue, Slice sid);

    /** {@code afterMessages} is 0 unless the client gave a count. */
    void unsubscribe(Slice sid, long afterMessages);

    void ping();

    void pong();

    /** The client sent -ERR. */
    void error(Slice text);

    /** Nothing more is parsed after this. */
    void violation(Violation violation);
}
