package io.millrace.auth;

import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import javax.naming.NamingException;
import javax.naming.directory.Attribute;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import javax.security.auth.x500.X500Principal;

/** Finds the users that a certificate names. Any thread may use it. */
public final class CertificateNames {
    /** The kinds of alternative name, as X.509 numbers them: email, DNS and URI. */
    private static final List<Integer> ALTERNATIVE_NAMES = List.of(1, 2, 6);

    private static final Map<String, String> KEYWORDS = Map.of(
            "1.2.840.113549.1.9.1", "EMAILADDRESS",
            "0.9.2342.19200300.100.1.1", "UID",
            "0.9.2342.19200300.100.1.25", "DC",
            "2.5.4.5", "SERIALNUMBER",
            "2.5.4.17", "POSTALCODE");

    /** Configs for nats-server may name a subject by these attributes alone, with or without its DCs. */
    private static final String USUAL = "CN|SERIALNUMBER|C|L|ST|STREET|O|OU|POSTALCODE";

    private final Set<String> users;
    private final Map<List<String>, List<String>> byAttributes = new HashMap<>();
    private final Map<List<String>, List<String>> bySortedAttributes = new HashMap<>();

    public CertificateNames(List<String> userNames) {
        users = Set.copyOf(userNames);
        for (String user : userNames) {
            List<String> attributes = attributesOf(user);
            if (!attributes.isEmpty()) {
                byAttributes
                        .computeIfAbsent(attributes, any -> new ArrayList<>())
                        .add(user);
                bySortedAttributes
                        .computeIfAbsent(attributes.stream().sorted().toList(), any -> new ArrayList<>())
                        .add(user);
            }
        }
    }

    /** The best match first: by email address, DNS name, URI, and then subject. */
    public List<String> usersOf(X509Certificate certificate) {
        List<String> found = new ArrayList<>();
        for (Integer kind : ALTERNATIVE_NAMES) {
            for (List<?> name : alternativeNames(certificate)) {
                if (kind.equals(name.get(0)) && name.get(1) instanceof String text && users.contains(text)) {
                    found.add(text);
                }
            }
        }
        List<String> subject =
                attributesOf(certificate.getSubjectX500Principal().getName(X500Principal.RFC2253, KEYWORDS));
        found.addAll(byAttributes.getOrDefault(subject, List.of()));
        for (String types : List.of(".*", USUAL + "|DC", USUAL)) {
            List<String> kept = subject.stream()
                    .filter(each -> each.substring(0, each.indexOf('=')).matches(types))
                    .sorted()
                    .toList();
            found.addAll(bySortedAttributes.getOrDefault(kept, List.of()));
        }
        return found;
    }

    private static Collection<List<?>> alternativeNames(X509Certificate certificate) {
        try {
            return Objects.requireNonNullElse(certificate.getSubjectAlternativeNames(), List.of());
        } catch (CertificateParsingException unreadable) {
            return List.of();
        }
    }

    /** Each as TYPE=value, without the spacing and escapes that spellings differ in. Empty if it is no such name. */
    private static List<String> attributesOf(String distinguishedName) {
        List<String> attributes = new ArrayList<>();
        try {
            for (Rdn part : new LdapName(distinguishedName).getRdns()) {
                for (Attribute attribute : Collections.list(part.toAttributes().getAll())) {
                    String type = KEYWORDS.getOrDefault(attribute.getID(), attribute.getID());
                    for (Object value : Collections.list(attribute.getAll())) {
                        attributes.add(type.toUpperCase(Locale.ROOT) + "=" + Rdn.escapeValue(value));
                    }
                }
            }
        } catch (NamingException | IllegalArgumentException | IndexOutOfBoundsException notOne) {
            return List.of();
        }
        return attributes;
    }
}
