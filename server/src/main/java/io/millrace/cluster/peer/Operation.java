package io.millrace.cluster.peer;

import io.millrace.io.Slice;
import io.millrace.jetstream.model.Json;
import java.util.function.Function;

/** Something that one server asks of another. Its name and the form of its records are part of the cluster's format. */
public record Operation<Q, A>(String name, Codec<Q> question, Codec<A> answer) {
    /** For a question or an answer that has nothing to say. */
    public record Nothing() {}

    public static final Nothing NOTHING = new Nothing();

    public record Codec<T>(Function<T, Slice> write, Function<Slice, T> read) {
        /** Members that a later release adds are passed over. */
        public static <T> Codec<T> json(Class<T> type) {
            return new Codec<>(value -> Slice.of(Json.write(value)), bytes -> Json.read(bytes, type, false));
        }
    }

    public static <Q, A> Operation<Q, A> of(String name, Class<Q> question, Class<A> answer) {
        return new Operation<>(name, Codec.json(question), Codec.json(answer));
    }
}
