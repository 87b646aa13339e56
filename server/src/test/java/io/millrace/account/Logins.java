package io.millrace.account;

import io.millrace.testing.WireClient;
import io.millrace.testing.WireMessage;
import java.util.List;

/** Each account of these tests has one user, of the same name. */
final class Logins {
    private Logins() {}

    static String account(String name, String settings) {
        return "%s { users: [{user: %s, password: pw}]\n%s\n}\n".formatted(name, name, settings);
    }

    static String accounts(String... each) {
        return "accounts {\n" + String.join("", each) + "}\n";
    }

    static String as(String account) {
        return "\"user\":\"" + account + "\",\"pass\":\"pw\"";
    }

    static int listen(WireClient client, String filter) {
        int sid = client.sub(filter);
        client.flush();
        return sid;
    }

    /** Publishes to each subject, and returns those under which the subscription then has a message. */
    static List<String> heard(WireClient listener, int sid, WireClient sender, String... subjects) {
        for (String subject : subjects) {
            sender.pub(subject, "x");
        }
        sender.flush();
        return listener.drain(sid).stream().map(WireMessage::subject).toList();
    }
}
