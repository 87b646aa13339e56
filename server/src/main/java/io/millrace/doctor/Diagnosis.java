package io.millrace.doctor;

import com.fasterxml.jackson.annotation.JsonValue;
import io.millrace.jetstream.model.WireEnum;
import java.util.Comparator;
import java.util.List;

/**
 * What a doctor's visit has come to.
 *
 * @param checked what was looked at, as a phrase
 * @param skipped sentences on what was not, and on what would allow it
 */
public record Diagnosis(Status status, String checked, List<Finding> findings, List<String> skipped) {
    public enum Status implements WireEnum {
        HEALTHY,
        PROBLEMS,
        UNCHECKED;

        @JsonValue
        @Override
        public String wireName() {
            return WireEnum.super.wireName();
        }
    }

    static Diagnosis of(String checked, List<Finding> findings, List<String> skipped) {
        boolean isWell = findings.stream().allMatch(finding -> finding.severity() == Finding.Severity.NOTE);
        return new Diagnosis(isWell ? Status.HEALTHY : Status.PROBLEMS, checked, worstFirst(findings), skipped);
    }

    /** The findings are those that were made before it could not go on. */
    public static Diagnosis unchecked(String checked, List<Finding> findings, String reason) {
        return new Diagnosis(Status.UNCHECKED, checked, worstFirst(findings), List.of(reason));
    }

    private static List<Finding> worstFirst(List<Finding> findings) {
        return findings.stream()
                .distinct()
                .sorted(Comparator.comparing(Finding::severity).thenComparing(Finding::check))
                .toList();
    }
}
