package io.millrace.jetstream.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NearNamesTest {
    private final NearNames few = new NearNames(List.of("ORDERS", "ORDER5", "INVOICES", "S1", "KV_config"));

    @ParameterizedTest
    @CsvSource({
        "orders, ORDERS",
        "order5, ORDER5",
        "ODRERS, ORDERS",
        "RDERS, ORDERS",
        "XORDERS, ORDERS",
        "invoice, INVOICES",
        "IMVOISES, INVOICES",
        "s1, S1",
        "KV_confg, KV_config",
        "S2,",
        "OTHERS,",
        "PAYMENTS,",
        "INVOICES,"
    })
    void aNameIsOfferedOnlyIfItIsASlipAway(String typed, String meant) {
        assertThat(few.nearest(typed)).isEqualTo(meant);
    }

    @Test
    void aRemovedNameIsNotOfferedAndAnAddedOneIs() {
        few.remove("INVOICES");
        few.add("PAYMENTS");
        assertThat(few.nearest("invoices")).isNull();
        assertThat(few.nearest("PAYMENT")).isEqualTo("PAYMENTS");
    }

    @Test
    void aSlipAtEitherEndIsFoundAmongManyNamesThatAreAlike() {
        NearNames many = new NearNames(IntStream.range(0, 20_000)
                .mapToObj(i -> "tenant-" + i + "-orders")
                .toList());
        assertThat(List.of("Tenant-7351-Orders", "etnant-7351-orders", "tenant-7351-ordrs"))
                .extracting(many::nearest)
                .containsOnly("tenant-7351-orders");
    }
}
