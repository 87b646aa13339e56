package io.millrace.account;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.jspecify.annotations.Nullable;

/**
 * What one server tells another of its subscriptions. All that are alike in these respects count as one.
 *
 * @param filterKey see {@link Slice#toKey}
 * @param leafOrigin null unless it is from across a leaf connection
 */
public record Interest(
        Account account,
        String filterKey,
        @Nullable String queue,
        boolean stream,
        @Nullable String leafOrigin) {
    static Interest of(Subscription subscription) {
        return new Interest(
                subscription.account(),
                subscription.filter().toKey(),
                subscription.queue(),
                subscription.isStream(),
                subscription.leafOrigin());
    }

    public byte[] filter() {
        return filterKey.getBytes(ISO_8859_1);
    }
}
