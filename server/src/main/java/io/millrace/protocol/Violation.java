package io.millrace.protocol;

/** The breaches of the protocol that end a connection. Clients match on the texts. */
public enum Violation {
    UNKNOWN_OPERATION("Unknown Protocol Operation"),
    MALFORMED_ARGUMENTS("Parser Error"),
    CONTROL_LINE_TOO_LONG("maximum control line exceeded"),
    PAYLOAD_TOO_LARGE("Maximum Payload Violation"),
    HEADERS_NOT_AGREED("message headers not supported"),
    NO_RESPONDERS_WITHOUT_HEADERS("no responders requires headers support"),
    UNKNOWN_PROTOCOL_VERSION("invalid client protocol"),
    NOT_AUTHORIZED("Authorization Violation"),
    AUTHENTICATION_TIMEOUT("Authentication Timeout"),
    USER_EXPIRED("User Authentication Expired"),
    USER_REVOKED("User Authentication Revoked"),
    ACCOUNT_EXPIRED("Account Authentication Expired"),
    TOO_MANY_CONNECTIONS("maximum connections exceeded"),
    TOO_MANY_ACCOUNT_CONNECTIONS("maximum account active connections exceeded"),
    TOO_MANY_SUBSCRIPTIONS("maximum subscriptions exceeded"),
    TOO_MUCH_UNFINISHED_INPUT("maximum unfinished input exceeded"),
    STALE("Stale Connection");

    private final String text;

    Violation(String text) {
        this.text = text;
    }

    public String text() {
        return text;
    }
}
