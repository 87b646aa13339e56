package io.millrace.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Slice;
import io.millrace.protocol.ConnectOptions;
import io.millrace.testing.TestCluster;
import io.millrace.testing.WireClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.json.JsonFactory;

class SystemAccountTest {
    private static final String ADMIN = "\"user\":\"admin\",\"pass\":\"secret\"";

    @AutoClose
    private final TestCluster cluster = TestCluster.start(
            2,
            1,
            node ->
                    "system_account: OPS, accounts { OPS { users: [{user: admin, password: secret}, {user: b, pass: c}] } }");

    @Test
    void theSystemAccountSpansTheClusterAndSharesNothingWithOtherClients() {
        WireClient admin = cluster.wire(0, ADMIN, "\"protocol\":1").flush();
        WireClient guest = cluster.wire(0);
        int adminSid = admin.sub("news");
        int guestSid = guest.sub("news");
        cluster.awaitInterest();

        cluster.wire(1, ADMIN).pub("news", "for admins").flush();
        cluster.wire(1).pub("news", "for guests").flush();
        cluster.wire(1, ADMIN).pub("news", "for admins again");
        assertThat(guest.next(guestSid).text()).isEqualTo("for guests");
        assertThat(admin.next(adminSid).text()).isEqualTo("for admins");
        assertThat(admin.next(adminSid).text()).isEqualTo("for admins again");
        assertThat(guest.info()).contains("\"auth_required\":true");
    }

    @Test
    void aClientIsToldThatItIsInTheSystemAccount() {
        WireClient admin = cluster.wire(0, ADMIN, "\"protocol\":1");
        assertThat(admin.line()).contains("\"remote_account\":\"OPS\",\"acc_is_sys\":true");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"user\":\"admin\",\"pass\":\"c\"",
                "\"user\":\"admin\"",
                "\"pass\":\"secret\"",
                "\"auth_token\":\"secret\""
            })
    void wrongCredentialsEndTheConnectionBeforeAnythingIsServed(String credentials) {
        try (WireClient client = WireClient.open(cluster.node(0).clientPort())) {
            client.send("CONNECT {" + credentials + "}\r\nPING\r\n");
            assertThat(client.linesUntilClosed()).containsExactly("-ERR 'Authorization Violation'");
        }
        assertThat(cluster.log().lines()).noneMatch(line -> line.contains("secret"));
    }

    @Test
    void subscriptionsDoNotFollowAClientIntoAnotherAccount() {
        try (WireClient client = WireClient.open(cluster.node(0).clientPort())) {
            client.sub("service");
            client.send("CONNECT {" + ADMIN + "}\r\n").flush();
            assertThat(cluster.wire(0).request("service", "").status()).isEqualTo(503);
            assertThat(cluster.wire(0, ADMIN).request("service", "").status()).isEqualTo(503);
        }
    }

    @Test
    void whatIsTracedOfAConnectHoldsNoCredentials() {
        Slice json = Slice.of("{" + ADMIN + ",\"auth_token\":\"secret\",\"name\":\"app\"}");
        assertThat(ConnectOptions.DEFAULTS
                        .updatedBy(new JsonFactory(), json)
                        .orElseThrow()
                        .toString())
                .contains("app")
                .doesNotContain("secret");
    }
}
