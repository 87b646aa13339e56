package io.millrace.config;

import io.millrace.io.ByteSink;
import io.millrace.io.Sha256;
import java.security.MessageDigest;

/** A user name and its password, which is never shown. */
public record Credentials(String user, String password) {
    /** How long it takes says nothing about either password. */
    public boolean matches(Credentials other) {
        return MessageDigest.isEqual(digest(), other.digest());
    }

    @Override
    public String toString() {
        return "Credentials[user=" + user + ", password hidden]";
    }

    private byte[] digest() {
        return Sha256.newDigest()
                .digest(new ByteSink(64).putSized(user).putSized(password).toBytes());
    }
}
