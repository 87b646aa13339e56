package io.millrace.protocol;

/** The credentials in a CONNECT, none of which is ever shown. What the client left out is empty. */
public record Login(String user, String password, String token, String nkey, String jwt, String signature) {
    public static final Login NONE = new Login("", "", "");

    public Login(String user, String password, String token) {
        this(user, password, token, "", "", "");
    }

    @Override
    public String toString() {
        return equals(NONE) ? "none" : "hidden";
    }
}
