package io.millrace.cluster.leaf;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.protocol.Login;
import java.util.List;

/**
 * What the dialling end says in CONNECT. It names no way of compressing, and so there is none.
 *
 * @param denyPub what it must not be sent
 * @param remoteAccount its own account
 * @param lang only a client that has mistaken the port gives one
 */
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
record Connect(
        String version,
        String user,
        String pass,
        String authToken,
        String nkey,
        String jwt,
        String sig,
        String serverId,
        String name,
        String cluster,
        String domain,
        boolean isHub,
        boolean headers,
        boolean jetstream,
        boolean isolate,
        List<String> denyPub,
        String remoteAccount,
        int protocol,
        String lang) {

    Login login() {
        return new Login(user, pass, authToken, nkey, jwt, sig);
    }

    @Override
    public String toString() {
        return "Connect[name=" + name + ", hidden]";
    }
}
