package io.millrace.jetstream.model;

import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.AccountOptions.Tier;
import io.millrace.jetstream.model.AccountInfo.AccountLimits;
import io.millrace.jetstream.model.AccountInfo.TierInfo;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Puts an account's info together from its streams' configs and from what each server holds of them. */
public final class AccountReport {
    private AccountReport() {}

    /** Each of the usages has a tier for each number of replicas that is in use, whatever the limits */
    public static AccountInfo of(JetStreamLimits limits, StreamTally streams, List<AccountInfo> usages, String domain) {
        Map<String, TierInfo> tiers = new TreeMap<>();
        AccountLimits overall = AccountLimits.IN_TIERS;
        for (Map.Entry<String, Tier> tier : limits.tiers().entrySet()) {
            if (tier.getKey().isEmpty()) {
                overall = AccountLimits.of(tier.getValue());
            } else {
                tiers.put(tier.getKey(), tier(tier.getKey(), tier.getValue(), streams.inTier(tier.getKey()), usages));
            }
        }
        long memory = 0;
        long storage = 0;
        int consumers = 0;
        long calls = 0;
        long errors = 0;
        for (AccountInfo usage : usages) {
            memory += usage.memory();
            storage += usage.storage();
            consumers += usage.consumers();
            calls += usage.api().total();
            errors += usage.api().errors();
        }
        StreamTally.Figures all = streams.total();
        return new AccountInfo(
                memory,
                storage,
                all.reservedMemory(),
                all.reservedStorage(),
                all.streams(),
                consumers,
                overall,
                domain,
                new AccountInfo.ApiStats(ApiLevel.CURRENT, calls, errors, 0),
                tiers);
    }

    private static TierInfo tier(String name, Tier limits, StreamTally.Figures streams, List<AccountInfo> usages) {
        List<TierInfo> parts = usages.stream()
                .map(usage -> usage.tiers().get(name))
                .filter(Objects::nonNull)
                .toList();
        return new TierInfo(
                parts.stream().mapToLong(TierInfo::memory).sum(),
                parts.stream().mapToLong(TierInfo::storage).sum(),
                streams.reservedMemory(),
                streams.reservedStorage(),
                streams.streams(),
                parts.stream().mapToInt(TierInfo::consumers).sum(),
                AccountLimits.of(limits));
    }
}
