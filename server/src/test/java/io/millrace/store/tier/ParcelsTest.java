package io.millrace.store.tier;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.store.index.SequenceSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class ParcelsTest {
    private final Parcels parcels = new Parcels(new SequenceSet(), () -> new ByteSink(64));

    private Parcel store(long first, long last, long id, boolean extendsRange) {
        Parcel parcel = new Parcel(new ObjectName(first, last, id), 0, false, new Slice(), List.of());
        parcels.plan(1, parcel.name());
        parcels.store(parcel, 0, extendsRange);
        return parcel;
    }

    @Test
    void aParcelThatIsHeardOfTwiceIsNotDeleted() {
        Parcel parcel = store(1, 10, 1, true);

        store(1, 10, 1, true);

        assertThat(parcels.holding(5)).isSameAs(parcel);
        assertThat(parcels.loose()).isEmpty();
    }

    @Test
    void anObjectThatWouldLeaveAGapBeforeItBecomesNoParcel() {
        store(1, 10, 1, true);

        Parcel apart = store(21, 30, 2, true);

        assertThat(parcels.through()).isEqualTo(10);
        assertThat(parcels.loose()).containsOnlyKeys(apart.name());
    }

    @Test
    void anObjectReplacesNoParcelThatReachesBeyondIt() {
        Parcel joined = store(1, 20, 1, true);

        Parcel head = store(1, 10, 2, false);
        Parcel rest = store(11, 20, 3, false);

        assertThat(parcels.all()).extracting(Parcels.Entry::parcel).containsExactly(joined);
        assertThat(parcels.loose()).containsOnlyKeys(head.name(), rest.name());
    }
}
