package io.millrace.migrate;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.StreamInfo;

/**
 * The two ends of a migration, and what they can do.
 *
 * @param originDomain empty if it has none
 * @param linked Millrace reaches the origin's API, across a leaf connection and by that domain
 */
record Servers(Api origin, Api target, String originDomain, int originLevel, boolean linked) {
    private static final int PAUSING_LEVEL = 1;
    private static final int MIRRORING_LEVEL = 4;
    private static final int SOURCE_POSITIONS_LEVEL = 5;

    static Servers examine(Api origin, Api target) {
        if (!target.server().getGoVersion().startsWith("java")) {
            throw new ClientException("the server given by --to is not Millrace");
        }
        if (origin.server().isOlderThanVersion("2.9.0")) {
            throw new ClientException("the origin must be nats-server 2.9 or later");
        }
        String cluster = origin.server().getCluster();
        if (origin.server().getServerId().equals(target.server().getServerId())
                || (origin.server().getGoVersion().startsWith("java")
                        && cluster != null
                        && cluster.equals(target.server().getCluster()))) {
            throw new ClientException("--from and --to name the same server or cluster");
        }
        Api.Account account = origin.account();
        String domain = account.domain();
        if (target.account().domain().equals(domain) && !domain.isEmpty()) {
            throw new ClientException("both servers have the JetStream domain '" + domain + "'; give Millrace its own");
        }
        return new Servers(origin, target, domain, account.api().level(), !domain.isEmpty() && reaches(target, domain));
    }

    private static boolean reaches(Api target, String domain) {
        try {
            target.send("$JS." + domain + ".API.INFO", null, new byte[0]).await();
            return true;
        } catch (ClientException unreachable) {
            return false;
        }
    }

    /** A leaf connection that is bound to another account would have a mirror copy that account's stream. */
    void checkLinkLeadsTo(StreamInfo stream) {
        if (linked) {
            StreamInfo found = target.send(
                            originApi() + ".STREAM.INFO." + stream.config().name(), null, new byte[0])
                    .readUnless(ErrorCode.STREAM_NOT_FOUND, StreamInfo.class);
            if (found == null
                    || found.created().epochNanos() != stream.created().epochNanos()) {
                throw new ClientException("Millrace's leaf connection leads to another account or server than --from");
            }
        }
    }

    boolean isOrigin29() {
        return origin.server().getVersion().startsWith("2.9.");
    }

    boolean reportsSourcePositions() {
        return originLevel >= SOURCE_POSITIONS_LEVEL;
    }

    boolean canPause() {
        return originLevel >= PAUSING_LEVEL;
    }

    boolean canMirror() {
        return linked && originLevel >= MIRRORING_LEVEL;
    }

    /** A mirror's config needs a prefix even if it is never used. */
    String originApi() {
        return "$JS." + (originDomain.isEmpty() ? "origin" : originDomain) + ".API";
    }
}
