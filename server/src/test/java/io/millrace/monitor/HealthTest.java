package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.account.Accounts;
import io.millrace.auth.Access;
import io.millrace.auth.Gate;
import io.millrace.config.LiveConfig;
import io.millrace.config.ServerOptions;
import io.millrace.io.Clock;
import io.millrace.io.Disk;
import io.millrace.io.DiskFile;
import io.millrace.io.LocalDisk;
import io.millrace.io.ThreadWorker;
import io.millrace.jetstream.api.JetStream;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.Timestamp;
import io.millrace.net.ClientListener;
import io.millrace.net.HeldPort;
import io.millrace.net.ServerInfo;
import io.millrace.net.Shards;
import io.millrace.net.Topology;
import io.millrace.store.StoreSettings;
import io.millrace.testing.WireClient;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The probe of a server whose disk is ailing. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HealthTest {
    @TempDir
    Path store;

    private final Shards shards = new Shards(1, Clock.SYSTEM);
    private final List<ThreadWorker> workers =
            Stream.generate(() -> new ThreadWorker("store")).limit(4).toList();
    private volatile boolean diskIsFull;
    private volatile boolean syncsFail;
    private MonitoredServer server;
    private WireClient client;

    @AfterEach
    void stop() {
        client.close();
        server.jetStream().close().join();
        server.clients().close();
        workers.forEach(ThreadWorker::close);
        shards.close();
    }

    @Test
    void aFullDiskFailsOnlyTheProbesThatLookCloser() throws IOException {
        diskIsFull = true;
        start();

        assertThat(probe("")).isEqualTo("200 {\"status\":\"ok\"}");
        assertThat(probe("details=true")).startsWith("503").contains("the disk of the store is full");
        assertThat(probe("account=$G&stream=ON_DISK")).startsWith("503").contains("is full");
        assertThat(probe("account=$G&stream=IN_MEMORY")).startsWith("200");
    }

    @Test
    void aFailedSyncFailsEveryProbe() throws IOException {
        start();
        assertThat(probe("details=true")).startsWith("200");

        syncsFail = true;
        client.pub("ON_DISK", "never acknowledged");
        while (server.jetStream().fatalTrouble() == null) {
            client.flush();
        }

        assertThat(Stream.of("", "js-enabled-only=true", "js-server-only=true").map(this::probe))
                .allMatch(answer -> answer.startsWith("503 {\"status\":\"unavailable\""));
    }

    private String probe(String options) {
        Query query = new Query(new QueryStringDecoder(options, false).parameters());
        Report report = Health.report(server, query).join();
        return report.status() + " " + new String(Json.write(report.body()), UTF_8);
    }

    private void start() throws IOException {
        ServerOptions options = ServerOptions.parse("port: -1, jetstream { store_dir: '" + store + "' }", Map.of());
        Accounts accounts = new Accounts(shards.mailboxes(), options.access().systemAccount(), false);
        Gate gate = new Access(options.access(), accounts).gate();
        StoreSettings settings = new StoreSettings(
                options.jetStream(),
                ailing(Disk.class, new LocalDisk()),
                shards.all(),
                workers.get(0),
                workers.get(1),
                workers.get(2),
                workers.get(3),
                new Random(1)::nextLong,
                StoreSettings.Sizes.standard(),
                null);
        JetStream jetStream = new JetStream(settings, accounts, "test", "TEST");
        jetStream.start().join();
        ServerInfo info = new ServerInfo(ServerInfo.newId(), "test", true, null, 1);
        ClientListener clients = ClientListener.bind(
                new LiveConfig(options, Clock.SYSTEM), info, accounts, gate, Topology.ALONE, shards, new HeldPort());
        server = new MonitoredServer(
                info,
                new LiveConfig(options, Clock.SYSTEM),
                accounts,
                clients,
                null,
                jetStream,
                () -> 0,
                Clock.SYSTEM,
                Timestamp.ZERO,
                workers.get(3),
                new Tally(),
                () -> null);
        client = WireClient.connect(clients.port());
        client.request("$JS.API.STREAM.CREATE.ON_DISK", "{\"name\":\"ON_DISK\"}");
        client.request("$JS.API.STREAM.CREATE.IN_MEMORY", "{\"name\":\"IN_MEMORY\",\"storage\":\"memory\"}");
    }

    /** The real disk, or one of its files, with the test's ailments. */
    private <T> T ailing(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            if (diskIsFull && method.getName().equals("freeBytes")) {
                return 2L << 20;
            }
            if (syncsFail && method.getName().equals("sync")) {
                throw new DiskFile.SyncFailedException("cannot sync", new IOException("Input/output error"));
            }
            try {
                Object result = method.invoke(real, args);
                return result instanceof DiskFile file ? ailing(DiskFile.class, file) : result;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
