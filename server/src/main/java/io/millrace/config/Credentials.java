package io.millrace.config;

import io.millrace.io.ByteSink;
import io.millrace.io.Sha256;
import java.security.MessageDigest;
import java.util.regex.Pattern;

/** A user name and its password, which is never shown. */
public record Credentials(String user, String password) {
    private static final Pattern BCRYPT = Pattern.compile("\\$2[abxy]\\$(0[4-9]|[12][0-9]|3[01])\\$[./A-Za-z0-9]{53}");

    public static boolean isBcrypt(String secret) {
        return BCRYPT.matcher(secret).matches();
    }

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
