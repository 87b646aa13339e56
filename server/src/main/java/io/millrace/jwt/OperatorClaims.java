package io.millrace.jwt;

import java.util.List;

/**
 * What an operator's JWT says.
 *
 * @param strictSigningKeyUsage accounts and users must be issued with signing keys, not with identity keys
 */
public record OperatorClaims(List<String> signingKeys, String systemAccount, boolean strictSigningKeyUsage) {
    public static final Jwt.Type<OperatorClaims> TYPE =
            new Jwt.Type<>("operator", OperatorClaims.class, List.of(KeyKind.OPERATOR));
}
