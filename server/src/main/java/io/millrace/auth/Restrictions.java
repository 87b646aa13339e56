package io.millrace.auth;

import io.millrace.jwt.UserClaims;
import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** From where, how and when a JWT lets its user connect. What cannot be understood lets nobody in. */
final class Restrictions {
    private Restrictions() {}

    /** Throws a {@link Refusal}, or returns when the user's hours end, if it has any. */
    static @Nullable Instant check(UserClaims terms, Applicant applicant, Instant now) {
        if (terms.proxyRequired()) {
            throw new Refusal("its JWT requires a trusted proxy");
        } else if (!terms.allowedConnectionTypes().isEmpty()
                && terms.allowedConnectionTypes().stream()
                        .noneMatch(applicant.type().name()::equalsIgnoreCase)) {
            throw new Refusal("its JWT does not let it connect by " + applicant.type());
        } else if (!terms.src().isEmpty()
                && terms.src().stream()
                        .flatMap(networks -> Arrays.stream(networks.split(",", -1)))
                        .noneMatch(network ->
                                contains(network.strip(), applicant.client().host()))) {
            throw new Refusal("its JWT does not let it connect from there");
        }
        return terms.times().isEmpty() ? null : endOfHours(terms, now);
    }

    private static boolean contains(String network, String host) {
        String[] parts = network.split("/", -1);
        byte[] base = NetUtil.createByteArrayFromIpAddressString(parts[0]);
        byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
        if (base == null || address == null || base.length != address.length) {
            return false;
        } else if (parts.length != 2 || !parts[1].matches("[0-9]{1,3}")) {
            return false;
        }
        int freeBits = base.length * Byte.SIZE - Integer.parseInt(parts[1]);
        return new BigInteger(1, base).xor(new BigInteger(1, address)).bitLength() <= freeBits;
    }

    private static Instant endOfHours(UserClaims terms, Instant now) {
        try {
            ZoneId zone = terms.timesLocation().isEmpty() ? ZoneId.systemDefault() : ZoneId.of(terms.timesLocation());
            return terms.times().stream()
                    .flatMap(hours -> endIfOpen(hours, now.atZone(zone)).stream())
                    .max(Comparator.naturalOrder())
                    .orElseThrow(() -> new Refusal("its JWT does not let it connect at this time of day"));
        } catch (DateTimeException e) {
            throw new Refusal("its JWT has an invalid time or time zone");
        }
    }

    private static Optional<Instant> endIfOpen(UserClaims.Hours hours, ZonedDateTime now) {
        LocalTime start = LocalTime.parse(hours.start());
        LocalTime end = LocalTime.parse(hours.end());
        boolean hasStarted = !now.toLocalTime().isBefore(start);
        boolean hasEnded = !now.toLocalTime().isBefore(end);
        boolean isOpen = start.isAfter(end) ? hasStarted || !hasEnded : hasStarted && !hasEnded;
        return isOpen ? Optional.of(now.plusDays(hasEnded ? 1 : 0).with(end).toInstant()) : Optional.empty();
    }
}
