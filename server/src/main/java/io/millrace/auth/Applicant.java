package io.millrace.auth;

import io.millrace.config.ConnectionType;
import io.millrace.protocol.ClientIdentity;
import io.millrace.protocol.Login;
import java.security.cert.X509Certificate;
import java.util.List;

/**
 * A connection that wants in, with all that can speak for it.
 *
 * @param nonce what its INFO gave it to sign, or empty
 * @param certificates its own first, if it has shown any that were verified
 */
public record Applicant(
        ClientIdentity client, ConnectionType type, Login login, String nonce, List<X509Certificate> certificates) {}
