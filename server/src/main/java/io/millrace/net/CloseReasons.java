package io.millrace.net;

import io.millrace.protocol.Violation;

/** Why a connection was closed, in the words that monitoring tools know from nats-server. */
public final class CloseReasons {
    public static final String AUTHENTICATION_FAILURE = "Authentication Failure";
    public static final String KICKED = "Kicked";
    static final String TOO_MUCH_PENDING = "Slow Consumer (Pending Bytes)";
    static final String WRITE_DEADLINE = "Slow Consumer (Write Deadline)";

    private CloseReasons() {}

    static String of(Violation violation) {
        return switch (violation) {
            case UNKNOWN_OPERATION, MALFORMED_ARGUMENTS, HEADERS_NOT_AGREED -> "Protocol Violation";
            case CONTROL_LINE_TOO_LONG -> "Maximum Control Line Exceeded";
            case PAYLOAD_TOO_LARGE -> "Maximum Message Payload Exceeded";
            case NO_RESPONDERS_WITHOUT_HEADERS -> "No Responders Requires Headers";
            case UNKNOWN_PROTOCOL_VERSION -> "Bad Client Protocol Version";
            case NOT_AUTHORIZED -> AUTHENTICATION_FAILURE;
            case USER_EXPIRED, ACCOUNT_EXPIRED -> "Authentication Expired";
            case USER_REVOKED -> "Credentials Revoked";
            case TOO_MANY_CONNECTIONS -> "Maximum Connections Exceeded";
            case TOO_MANY_ACCOUNT_CONNECTIONS -> "Maximum Account Connections Exceeded";
            case TOO_MANY_SUBSCRIPTIONS -> "Maximum Subscriptions Exceeded";
            default -> violation.text();
        };
    }
}
