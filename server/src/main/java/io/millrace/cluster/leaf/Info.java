package io.millrace.cluster.leaf;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.config.Permissions;
import io.millrace.subject.Subjects;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the accepting end says in INFO: first, again once it has admitted the other, and whenever its URLs change.
 *
 * @param connectInfo this is the one that admits
 * @param imports what the other end may subscribe to
 * @param exports what the other end may publish
 */
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
record Info(
        String serverId,
        String serverName,
        String version,
        int proto,
        String host,
        int port,
        boolean headers,
        boolean authRequired,
        boolean tlsRequired,
        boolean tlsVerify,
        long maxPayload,
        boolean jetstream,
        long clientId,
        String nonce,
        String cluster,
        String domain,
        boolean connectInfo,
        String remoteAccount,
        int apiLvl,
        @JsonProperty("import") @Nullable Rules imports,
        @JsonProperty("export") @Nullable Rules exports,
        boolean infoOnConnect,
        @JsonInclude(JsonInclude.Include.ALWAYS) List<String> leafnodeUrls) {
    static final int PROTOCOL = 3;

    /** An empty list to allow stands for none at all. */
    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    record Rules(List<String> allow, List<String> deny) {
        static @Nullable Rules of(Permissions.Rules rules) {
            return rules.equals(Permissions.Rules.ALL)
                    ? null
                    : new Rules(Objects.requireNonNullElse(rules.allow(), List.of()), rules.deny());
        }

        static Permissions.Rules read(@Nullable Rules told) {
            return told == null
                    ? Permissions.Rules.ALL
                    : new Permissions.Rules(told.allow.isEmpty() ? null : valid(told.allow), valid(told.deny));
        }

        /** A rule may name a queue group after a space. */
        static List<String> valid(List<String> rules) {
            return rules.stream()
                    .filter(rule -> rule != null && Subjects.isValidFilter(Border.subjectOf(rule)))
                    .toList();
        }
    }
}
