package io.millrace.jetstream.model;

import io.millrace.config.AccountOptions.JetStreamLimits;
import io.millrace.config.AccountOptions.Tier;
import io.millrace.jetstream.model.AccountInfo.AccountLimits;
import io.millrace.jetstream.model.AccountInfo.TierInfo;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Puts an account's info together from its streams' configs and from what each server holds of them. */
public final class AccountReport {
    private AccountReport() {}

    /** Each of the usages has a tier for each number of replicas that is in use, whatever the limits */
    public static AccountInfo of(
            JetStreamLimits limits, Collection<StreamConfig> streams, List<AccountInfo> usages, String domain) {
        Map<String, TierInfo> tiers = new TreeMap<>();
        AccountLimits overall = AccountLimits.IN_TIERS;
        for (Map.Entry<String, Tier> tier : limits.tiers().entrySet()) {
            if (tier.getKey().isEmpty()) {
                overall = AccountLimits.of(tier.getValue());
            } else {
                tiers.put(tier.getKey(), tier(tier.getKey(), tier.getValue(), streams, usages));
            }
        }
        return new AccountInfo(
                usages.stream().mapToLong(AccountInfo::memory).sum(),
                usages.stream().mapToLong(AccountInfo::storage).sum(),
                reserved(streams, StorageType.MEMORY),
                reserved(streams, StorageType.FILE),
                streams.size(),
                usages.stream().mapToInt(AccountInfo::consumers).sum(),
                overall,
                domain,
                new AccountInfo.ApiStats(
                        ApiLevel.CURRENT,
                        usages.stream().mapToLong(usage -> usage.api().total()).sum(),
                        usages.stream().mapToLong(usage -> usage.api().errors()).sum(),
                        0),
                tiers);
    }

    private static TierInfo tier(String name, Tier limits, Collection<StreamConfig> all, List<AccountInfo> usages) {
        List<StreamConfig> streams = all.stream()
                .filter(config -> AccountRules.tierName(config.numReplicas()).equals(name))
                .toList();
        List<TierInfo> parts = usages.stream()
                .map(usage -> usage.tiers().get(name))
                .filter(Objects::nonNull)
                .toList();
        return new TierInfo(
                parts.stream().mapToLong(TierInfo::memory).sum(),
                parts.stream().mapToLong(TierInfo::storage).sum(),
                reserved(streams, StorageType.MEMORY),
                reserved(streams, StorageType.FILE),
                streams.size(),
                parts.stream().mapToInt(TierInfo::consumers).sum(),
                AccountLimits.of(limits));
    }

    /** What they have set aside with {@code max_bytes}, once each. */
    public static long reserved(Collection<StreamConfig> streams, StorageType storage) {
        return streams.stream()
                .filter(config -> config.storage() == storage)
                .mapToLong(config -> Math.max(0, config.maxBytes()))
                .sum();
    }
}
