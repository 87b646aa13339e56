package io.millrace.doctor;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonValue;
import io.millrace.jetstream.model.WireEnum;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thing that is wrong, and what to do about it. The texts may quote users' names.
 *
 * @param check a name for scripts, which does not change
 * @param evidence for what may pass by itself: it is reported only if a second look finds equal evidence
 */
public record Finding(
        Severity severity,
        String check,
        String problem,
        String fix,
        @JsonIgnore @Nullable Object evidence) {
    /** The worst first. */
    public enum Severity implements WireEnum {
        /** Data is lost, or clients are not served. */
        ERROR,
        /** That may come next. */
        WARNING,
        /** Worth knowing, and may be meant. */
        NOTE;

        @JsonValue
        @Override
        public String wireName() {
            return WireEnum.super.wireName();
        }
    }

    static Finding error(String check, String problem, String fix) {
        return new Finding(Severity.ERROR, check, problem, fix, null);
    }

    static Finding warning(String check, String problem, String fix) {
        return new Finding(Severity.WARNING, check, problem, fix, null);
    }

    static Finding note(String check, String problem, String fix) {
        return new Finding(Severity.NOTE, check, problem, fix, null);
    }

    Finding ifItLasts(Object... sameInBothLooks) {
        return new Finding(severity, check, problem, fix, List.of(sameInBothLooks));
    }
}
