package io.millrace.config;

import io.millrace.config.Mapping.Destination;
import io.millrace.config.Node.Block;
import io.millrace.config.Node.Entry;
import io.millrace.config.Node.Scalar;
import java.util.List;

/** The rules of a mappings block. */
final class MappingsReader {
    private MappingsReader() {}

    static List<Mapping> read(Settings outer, Key key) {
        Setting given = outer.get(key);
        if (given == null || given.isFalse()) {
            return List.of();
        }
        Block block = given.block();
        return block.entries().values().stream()
                .filter(entry -> !block.variables().contains(entry.key()))
                .map(entry -> mapping(outer, entry))
                .toList();
    }

    private static Mapping mapping(Settings outer, Entry entry) {
        Setting given = Setting.of(entry);
        Mapping mapping = given.node() instanceof Scalar
                ? Mapping.of(entry.key(), given.text())
                : new Mapping(
                        entry.key(),
                        given.items().stream()
                                .map(item -> destination(outer, item))
                                .toList());
        try {
            mapping.check();
        } catch (IllegalArgumentException invalid) {
            throw entry.keyAt().error("cannot add a mapping for \"" + entry.key() + "\": " + invalid.getMessage());
        }
        return mapping;
    }

    private static Destination destination(Settings outer, Setting item) {
        Settings given = outer.nested(Section.DESTINATION, item);
        Setting subject = given.get(Key.DESTINATION);
        Setting weight = given.get(Key.WEIGHT);
        if (subject == null || weight == null) {
            throw item.mustBe("given a destination and a weight");
        }
        return new Destination(subject.text(), SharingReader.percent(weight, 0), given.text(Key.DESTINATION_CLUSTER));
    }
}
