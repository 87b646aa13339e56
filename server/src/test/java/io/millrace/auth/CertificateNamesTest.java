package io.millrace.auth;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.TestAuthority;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import org.bouncycastle.asn1.x509.GeneralName;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CertificateNamesTest {
    private static final String SUBJECT = "EMAILADDRESS=s@example.com,CN=ann,OU=b,OU=a,O=Acme\\, Inc,DC=example,DC=com";

    private static X509Certificate certificate;

    @BeforeAll
    static void issue(@TempDir Path folder) throws Exception {
        certificate = new TestAuthority(folder)
                .issue(
                        "EC",
                        SUBJECT,
                        new GeneralName(GeneralName.uniformResourceIdentifier, "spiffe://example.com/ann"),
                        new GeneralName(GeneralName.dNSName, "ann.example.com"),
                        new GeneralName(GeneralName.rfc822Name, "ann@example.com"),
                        TestAuthority.LOOPBACK)
                .certificate();
    }

    @Test
    void emailComesBeforeDnsNameUriAndSubject() {
        List<String> users = List.of(SUBJECT, "spiffe://example.com/ann", "ann.example.com", "ann@example.com");

        assertThat(new CertificateNames(users).usersOf(certificate))
                .startsWith("ann@example.com", "ann.example.com", "spiffe://example.com/ann", SUBJECT);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CN=ann,OU=a+OU=b,O=Acme\\, Inc",
                "cn=ann, ou=b, ou=a, o=Acme\\, Inc, dc=example, dc=com",
                "DC=com,DC=example,O=Acme\\, Inc,OU=a,OU=b,CN=ann,1.2.840.113549.1.9.1=s@example.com"
            })
    void aSubjectMayBeSpelledInManyWays(String user) {
        assertThat(new CertificateNames(List.of(user)).usersOf(certificate)).contains(user);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ann",
                "CN=ann",
                "127.0.0.1",
                "Ann@example.com",
                "CN=Ann,OU=a+OU=b,O=Acme\\, Inc",
                "CN=ann,OU=a+OU=b,O=Acme\\, Inc,DC=other,DC=com",
                "CN=ann\\,OU=b,OU=a,O=Acme\\, Inc",
                "CN=\"",
                "CN=#z"
            })
    void aNameThatIsOnlyAlikeIsNoMatch(String user) {
        assertThat(new CertificateNames(List.of(user)).usersOf(certificate)).isEmpty();
    }
}
