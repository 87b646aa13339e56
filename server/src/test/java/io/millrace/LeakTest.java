package io.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.UnixOperatingSystemMXBean;
import io.millrace.testing.TestAuthority;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.JetStreamOptions;
import io.nats.client.Message;
import io.nats.client.Nats;
import io.nats.client.Options;
import io.nats.client.api.ConsumerConfiguration;
import io.nats.client.api.StreamConfiguration;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufAllocatorMetricProvider;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Starts and stops servers over and over. {@code -Dmillrace.rounds=200} is the long form. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "it counts file descriptors")
class LeakTest {
    private static final int ROUNDS = Integer.getInteger("millrace.rounds", 0);
    private static final long PATIENCE_NANOS = Duration.ofSeconds(20).toNanos();

    /** Netty's allocator keeps a few chunks for the whole JVM. */
    private static final long POOLED_BYTES = 1 << 20;

    @TempDir
    Path folder;

    private interface Round {
        void run() throws Exception;
    }

    @Test
    void aServerWithTlsMonitoringAndClientsStillConnectedLeavesNothing() throws Exception {
        TestAuthority authority = new TestAuthority(folder);
        Millrace.Builder builder =
                Millrace.builder().config(authority.block("")).monitorPort(0);
        SSLContext trust = authority.client();
        assertNothingLeaks("server", 8, () -> {
            try (Millrace server = builder.start();
                    Connection client = Nats.connect(Options.builder()
                            .server(server.clientUrl())
                            .sslContext(trust)
                            .connectionTimeout(Duration.ofNanos(PATIENCE_NANOS))
                            .noReconnect()
                            .build());
                    Socket monitor = new Socket(
                            InetAddress.getLoopbackAddress(),
                            URI.create(server.monitorUrl().orElseThrow()).getPort())) {
                work(client, 1);
                monitor.getOutputStream().write("GET /jsz HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
                assertThat(monitor.getInputStream().readNBytes(12))
                        .asString(UTF_8)
                        .endsWith("200");
                server.close();
            }
        });
    }

    @Test
    void aClusterLeavesNothing() throws Exception {
        assertNothingLeaks("cluster", 1, () -> {
            List<Integer> ports = freePorts(3);
            String[] routes =
                    ports.stream().map(port -> "nats://127.0.0.1:" + port).toArray(String[]::new);
            try (Millrace a = node("a", ports.get(0), routes);
                    Millrace b = node("b", ports.get(1), routes);
                    Millrace c = node("c", ports.get(2), routes);
                    Connection client = Nats.connect(c.clientUrl())) {
                assertThat(List.of(a.clusterUrl().orElseThrow(), b.clusterUrl().orElseThrow()))
                        .isSubsetOf(routes);
                work(client, 3);
            }
        });
    }

    @Test
    void aFailedStartLeavesNothing() throws Exception {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Millrace.Builder builder = Millrace.builder().monitorPort(taken.getLocalPort());
            assertNothingLeaks(
                    "failed start", 3, () -> assertThatThrownBy(builder::start).isInstanceOf(MillraceException.class));
        }
    }

    private static Millrace node(String name, int port, String[] routes) {
        return Millrace.builder().name(name).cluster("C", port).routes(routes).start();
    }

    /** Below the range that the system hands out, so that no outgoing connection takes one meanwhile. */
    private static List<Integer> freePorts(int count) {
        List<Integer> free = new ArrayList<>();
        for (int port = 20_000 + (int) (ProcessHandle.current().pid() % 10_000); free.size() < count; port++) {
            try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                free.add(probe.getLocalPort());
            } catch (IOException taken) {
                // The next may be free.
            }
        }
        return free;
    }

    private static void work(Connection client, int replicas) throws Exception {
        StreamConfiguration stream =
                StreamConfiguration.builder().name("S").replicas(replicas).build();
        JetStreamOptions brief = JetStreamOptions.builder()
                .requestTimeout(Duration.ofMillis(500))
                .build();
        for (long start = System.nanoTime(); ; Thread.sleep(20)) {
            try {
                client.jetStreamManagement(brief).addStream(stream);
                break;
            } catch (IOException | JetStreamApiException noLeaderYet) {
                if (System.nanoTime() - start > PATIENCE_NANOS) {
                    throw noLeaderYet;
                }
            }
        }
        for (int bytes : new int[] {10, 10_000, 900_000}) {
            client.jetStream().publish("S", new byte[bytes]);
        }
        Message first = client.getStreamContext("S")
                .createOrUpdateConsumer(
                        ConsumerConfiguration.builder().durable("C").build())
                .next(Duration.ofSeconds(20));
        first.ackSync(Duration.ofSeconds(20));
    }

    private static void assertNothingLeaks(String what, int quickRounds, Round round) throws Exception {
        Set<Thread> threads = Thread.getAllStackTraces().keySet();
        // The first round opens jars and native libraries, which stay open.
        round.run();
        Usage before = Usage.beyond(threads);
        int rounds = Math.max(quickRounds, ROUNDS);
        for (int i = 0; i < rounds; i++) {
            round.run();
        }
        // Counted before a collection, which would close what was forgotten.
        long files = Usage.openFiles();
        Usage after = Usage.beyond(threads);
        for (long start = System.nanoTime(); !after.fitsIn(before) && System.nanoTime() - start < PATIENCE_NANOS; ) {
            Thread.sleep(50);
            after = Usage.beyond(threads);
        }
        if (ROUNDS > 0) {
            System.out.printf("%s, %d rounds: %s before, %s after%n", what, rounds, before, after);
        }
        assertThat(after.newThreads).isEmpty();
        assertThat(files).isLessThanOrEqualTo(before.files);
        assertThat(after.directBytes).isLessThanOrEqualTo(before.directBytes + POOLED_BYTES);
    }

    private record Usage(List<String> newThreads, long files, long directBytes, long heapBytes) {
        static Usage beyond(Set<Thread> known) {
            long files = openFiles();
            System.gc();
            Set<Thread> threads = new HashSet<>(Thread.getAllStackTraces().keySet());
            threads.removeAll(known);
            long direct = ((ByteBufAllocatorMetricProvider) ByteBufAllocator.DEFAULT)
                    .metric()
                    .usedDirectMemory();
            for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
                direct += pool.getMemoryUsed();
            }
            return new Usage(
                    threads.stream()
                            .map(Thread::getName)
                            .filter(Usage::belongsToAServer)
                            .toList(),
                    files,
                    direct,
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }

        /** These are shared by the JVM, and end by themselves when idle or are daemons. */
        private static boolean belongsToAServer(String thread) {
            return !thread.matches("globalEventExecutor.*|CompletableFutureDelayScheduler|ForkJoinPool.commonPool.*");
        }

        static long openFiles() {
            return ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
                    .getOpenFileDescriptorCount();
        }

        boolean fitsIn(Usage before) {
            return newThreads.isEmpty() && directBytes <= before.directBytes + POOLED_BYTES;
        }
    }
}
