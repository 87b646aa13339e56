package io.millrace.sim.cluster;

import io.millrace.cluster.meta.Assignment;
import io.millrace.sim.SimProcess;
import io.millrace.sim.SimServer;
import io.millrace.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Does harm to a cluster at random, until it is told to mend what an operator would. */
final class Faults {
    private static final long FULL_DISK_BYTES = 1;

    private final SimCluster cluster;
    private final Simulation simulation;
    private final SplittableRandom random;
    private final List<Runnable> kinds = new ArrayList<>();

    /** The one server whose files may be bad. */
    private SimMember damaged;

    /** Its caches may hide the damage. */
    private SimProcess damagedUnder;

    private SimMember lastEnded;
    private boolean mayHaveLostMemory;
    private boolean stopped;

    /** Each run has its own mix, since a fault that is always there hides what only shows without it. */
    Faults(SimCluster cluster, boolean damages) {
        this.cluster = cluster;
        this.simulation = cluster.simulation;
        this.random = simulation.newRandom();
        List<Runnable> all = List.of(
                this::isolate,
                this::partition,
                this::dropLink,
                this::crowd,
                this::delay,
                this::pause,
                this::jumpClock,
                this::crash,
                this::crash,
                this::restart,
                this::cutAllPower,
                this::cutAllPowerAtAck,
                this::fillDisk);
        while (kinds.size() < 2) {
            all.stream().filter(kind -> random.nextBoolean()).forEach(kinds::add);
        }
        if (damages) {
            kinds.addAll(
                    List.of(this::damageAtRest, this::damageAtRest, this::damageInUse, this::damageBesideStaleServer));
        }
    }

    /** For servers that have never run: the first faults come while they look for each other. */
    void beginWithFounding() {
        cluster.members.forEach(SimMember::start);
        for (int fault = 0; fault < 3; fault++) {
            within(500, () -> kinds.get(random.nextInt(kinds.size())).run());
        }
        begin();
    }

    void begin() {
        within(2500, () -> {
            kinds.get(random.nextInt(kinds.size())).run();
            begin();
        });
    }

    void mend() {
        stopped = true;
        simulation.note("mend");
        cluster.network.heal();
        for (SimMember member : cluster.members) {
            member.server.process().setPaused(false);
            member.setSkew(Duration.ZERO);
            member.disk().setCapacity(Long.MAX_VALUE);
            startIfDown(member);
        }
    }

    /** Whether a server has ended before the cluster had got over the end of another. */
    boolean mayHaveLostMemory() {
        return mayHaveLostMemory;
    }

    private void isolate() {
        SimMember victim = victim();
        boolean closes = random.nextBoolean();
        Duration unnoticed = Duration.ofMillis(random.nextBoolean() ? 0 : random.nextInt(3000));
        simulation.note("isolate " + victim + (closes ? ", which notices after " + unnoticed : " silently"));
        cluster.network.isolate(victim.name);
        if (closes) {
            cluster.members.forEach(other -> cluster.network.drop(other.name, victim.name, unnoticed));
        }
        within(7000, this::healNetwork);
    }

    private void partition() {
        boolean oneWay = random.nextBoolean();
        for (int cuts = random.nextInt(1, 2 * cluster.members.size() - 2); cuts > 0; cuts--) {
            String from = any().name;
            String to = any().name;
            simulation.note("block " + from + (oneWay ? " > " : " <> ") + to);
            cluster.network.way(from, to).isBlocked = true;
            cluster.network.way(to, from).isBlocked |= !oneWay;
        }
        within(7000, this::healNetwork);
    }

    private void dropLink() {
        String first = any().name;
        String second = victim().name;
        simulation.note("drop " + first + " " + second);
        cluster.network.drop(first, second, Duration.ofMillis(random.nextInt(300)));
    }

    private void crowd() {
        String from = victim().name;
        simulation.note("crowd the links of " + from);
        cluster.members.forEach(to -> cluster.network.way(from, to.name).isCrowded |= random.nextBoolean());
        within(4000, this::healNetwork);
    }

    private void delay() {
        String slow = victim().name;
        long nanos = random.nextLong(10_000_000, 800_000_000);
        simulation.note("delay " + slow + " by " + nanos / 1_000_000);
        for (SimMember other : cluster.members) {
            boolean outward = random.nextBoolean();
            cluster.network.way(outward ? slow : other.name, outward ? other.name : slow).mostDelayNanos = nanos;
        }
        within(5000, this::healNetwork);
    }

    private void healNetwork() {
        simulation.note("heal the network");
        cluster.network.heal();
    }

    private void pause() {
        SimMember victim = victim();
        SimProcess process = victim.server.process();
        simulation.note("pause " + victim);
        process.setPaused(true);
        within(7000, () -> {
            simulation.note("resume " + victim);
            process.setPaused(false);
        });
    }

    private void jumpClock() {
        SimMember victim = victim();
        Duration skew = Duration.ofMillis(random.nextInt(-20_000, 20_000));
        simulation.note("set the clock of " + victim + " off by " + skew);
        victim.setSkew(skew);
    }

    private void crash() {
        crash(victim(), () -> {});
    }

    private void crash(SimMember victim, Runnable whileDown) {
        if (victim.state() != SimMember.State.DOWN) {
            noteEnd(victim);
            if (random.nextBoolean()) {
                victim.kill();
            } else {
                victim.cutPower();
            }
            whileDown.run();
            within(random.nextBoolean() ? 300 : 5000, () -> startIfDown(victim));
        }
    }

    private void restart() {
        restart(victim(), () -> {});
    }

    private void restart(SimMember victim, Runnable whileDown) {
        if (victim.isUp()) {
            noteEnd(victim);
            victim.stop(random.nextBoolean(), () -> {
                whileDown.run();
                if (stopped) {
                    victim.start();
                } else {
                    within(2000, () -> startIfDown(victim));
                }
            });
        }
    }

    private void cutAllPower() {
        cutAllPower(null);
    }

    /** The followers have to do without their leader, so the ack holds only if they had synced. */
    private void cutAllPowerAtAck() {
        atNextAck(this::cutAllPower);
    }

    private void atNextAck(Consumer<SimMember> withLeader) {
        cluster.clients.atNextAck(stream -> {
            SimMember leader = cluster.leaderOf(stream);
            if (!stopped && leader != null) {
                withLeader.accept(leader);
            }
        });
    }

    /** {@code late} stays down for longer, unless it is null. */
    private void cutAllPower(SimMember late) {
        mayHaveLostMemory = true;
        for (SimMember member : cluster.members) {
            if (member.state() != SimMember.State.DOWN) {
                member.cutPower();
                startLater(member, member.equals(late));
            }
        }
    }

    private void startLater(SimMember member, boolean muchLater) {
        simulation.after(muchLater ? 3_000_000_000L : 0, () -> within(1500, () -> startIfDown(member)));
    }

    private void fillDisk() {
        SimMember victim = victim();
        if (victim.isUp()
                && cluster.members.stream().allMatch(member -> member.disk().freeBytes(SimServer.STORE) > 1 << 20)) {
            simulation.note("fill the disk of " + victim);
            victim.disk().setCapacity(FULL_DISK_BYTES);
            within(6000, () -> {
                simulation.note("free the disk of " + victim);
                victim.disk().setCapacity(Long.MAX_VALUE);
            });
        }
    }

    private void damageAtRest() {
        SimMember victim = victimOfDamage();
        Runnable harm = () -> FileDamage.atRest(victim, random, simulation);
        if (random.nextInt(3) == 0) {
            restart(victim, harm);
        } else {
            crash(victim, harm);
        }
    }

    /** One server misses an ack, another loses it to damage, and the leader that still has it stays away. */
    private void damageBesideStaleServer() {
        SimMember stale = any();
        simulation.note("isolate " + stale + " to make it stale");
        cluster.network.isolate(stale.name);
        within(5000, this::healNetwork);
        SimMember victim = victimOfDamage();
        within(
                1000,
                () -> atNextAck(leader -> {
                    if (victim.equals(damaged) && victim.isUp() && !victim.equals(leader)) {
                        noteEnd(leader);
                        leader.kill();
                        startLater(leader, true);
                        noteEnd(victim);
                        victim.kill();
                        FileDamage.toJournal(victim, random, simulation);
                        victim.start();
                        healNetwork();
                    }
                }));
    }

    private void damageInUse() {
        FileDamage.inUse(victimOfDamage(), random, simulation);
        damagedUnder = damaged.server.process();
    }

    /** Another only once every copy has been read and found good. */
    private SimMember victimOfDamage() {
        if (damaged == null
                || (!damaged.server.process().equals(damagedUnder)
                        && cluster.ailment() == null
                        && Checkup.isReadable(damaged)
                        && cluster.ailment() == null)) {
            damaged = random.nextBoolean() ? victim() : any();
        }
        return damaged;
    }

    void noteEnd(SimMember victim) {
        mayHaveLostMemory |= lastEnded != null && !lastEnded.equals(victim) && cluster.ailment() != null;
        lastEnded = victim;
    }

    private void startIfDown(SimMember member) {
        if (member.state() == SimMember.State.DOWN) {
            member.start();
        }
    }

    /** Leaders are hit more often than others. */
    private SimMember victim() {
        SimMember member = any();
        if (!member.isUp() || member.meta().directory().all().isEmpty() || random.nextInt(3) == 0) {
            return member;
        }
        List<Assignment> streams = List.copyOf(member.meta().directory().all());
        return Objects.requireNonNullElse(
                cluster.leaderOf(streams.get(random.nextInt(streams.size())).name()), member);
    }

    private SimMember any() {
        return cluster.members.get(random.nextInt(cluster.members.size()));
    }

    private void within(int millis, Runnable action) {
        simulation.after(random.nextLong(millis * 1_000_000L), () -> {
            if (!stopped) {
                action.run();
            }
        });
    }
}
