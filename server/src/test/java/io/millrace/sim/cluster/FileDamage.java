package io.millrace.sim.cluster;

import io.millrace.sim.SimDisk;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import io.millrace.store.segment.Segment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** What a bad disk, or a careless operator, does to one server's store. */
final class FileDamage {
    private FileDamage() {}

    /** To any files, of a server that is down. */
    static void atRest(SimMember member, SplittableRandom random, Simulation simulation) {
        if (random.nextInt(5) == 0) {
            member.wipe();
            return;
        }
        String part = List.of("/journal/", "/streams/", "/state", "/manifest", "META", "/")
                .get(random.nextInt(6));
        for (int times = random.nextInt(1, 5); times > 0; times--) {
            harmOne(member, path -> path.toString().contains(part), random.nextInt(3), random, simulation);
        }
    }

    /** To several files of the journal, of a server that is down. */
    static void toJournal(SimMember member, SplittableRandom random, Simulation simulation) {
        for (int times = random.nextInt(2, 8); times > 0; times--) {
            harmOne(member, path -> path.toString().contains("/journal/"), random.nextInt(3), random, simulation);
        }
    }

    /** To a segment or an index, under a server that may be running. */
    static void inUse(SimMember member, SplittableRandom random, Simulation simulation) {
        harmOne(member, path -> Segment.isFileName(path.getFileName().toString()), 0, random, simulation);
    }

    private static void harmOne(
            SimMember member, Predicate<Path> which, int kind, SplittableRandom random, Simulation simulation) {
        SimDisk disk = member.disk();
        List<Path> files = disk.files(SimServer.STORE).stream()
                .filter(which)
                .filter(path -> disk.size(path) > 0)
                .toList();
        if (files.isEmpty()) {
            return;
        }
        Path file = files.get(random.nextInt(files.size()));
        byte[] content = disk.content(file);
        int at = random.nextInt(content.length);
        simulation.note(
                List.of("flip a bit in ", "truncate ", "delete ").get(kind) + file + " of " + member + " at " + at);
        switch (kind) {
            case 0 -> {
                content[at] ^= (byte) (1 << random.nextInt(8));
                disk.put(file, content);
            }
            case 1 -> disk.put(file, Arrays.copyOf(content, at));
            default -> disk.remove(file);
        }
    }
}
