package io.millrace.jetstream.model;

import org.jspecify.annotations.Nullable;

/** What a consumer that keeps order by key takes for a message's key. */
public sealed interface OrderBy {
    /** The whole subject. */
    record Subject() implements OrderBy {}

    /** One token of the subject, counted from 1. */
    record Token(int index) implements OrderBy {}

    /** The value of a header, whose name is matched with its case. */
    record Header(String name) implements OrderBy {}

    /** Null if the text has none of the three forms. */
    static @Nullable OrderBy parse(String text) {
        String argument = text.substring(text.indexOf(':') + 1);
        if (text.matches("token:[1-9][0-9]{0,3}")) {
            return new Token(Integer.parseInt(argument));
        } else if (text.matches("header:[!-9;-~]+")) {
            return new Header(argument);
        }
        return text.equals("subject") ? new Subject() : null;
    }
}
