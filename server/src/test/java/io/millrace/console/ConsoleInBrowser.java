package io.millrace.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.io.Clock;
import io.millrace.jwt.KeyKind;
import io.millrace.jwt.Signer;
import io.millrace.sim.TieredStream;
import io.millrace.testing.Jwts;
import io.millrace.testing.TestServer;
import io.nats.client.Connection;
import io.nats.client.NKey;
import io.nats.client.api.KeyValueConfiguration;
import io.nats.client.api.ObjectStoreConfiguration;
import io.nats.client.impl.Headers;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** Run by the profile {@code browser}. */
class ConsoleInBrowser {
    private static final String HTTP = "http: '127.0.0.1:-1'\nhttp_base_path: /nats\n";
    private static final String MARKUP = "<img/src=x/onerror=window.hacked=1>";
    private static final String ENTER = "\uE007";
    private static final String RIGHT_TO_LEFT = Character.toString(0x202e);

    private static Chromium browser;
    private TestServer server;
    private Connection client;

    @BeforeAll
    static void startBrowser() throws IOException {
        browser = new Chromium();
    }

    @AfterAll
    static void stopBrowser() {
        browser.close();
    }

    @BeforeEach
    void start(@TempDir Path store) throws Exception {
        server = TestServer.start(store, 1, Clock.SYSTEM, HTTP);
        client = server.connect();
        api("STREAM.CREATE.JOBS", "{'name':'JOBS','subjects':['jobs.>']}");
    }

    @AfterEach
    void stop(TestInfo test) throws IOException, InterruptedException {
        try {
            String name = test.getTestMethod().orElseThrow().getName();
            browser.saveScreenshot(Path.of("target/screenshots", name + ".png"));
        } finally {
            client.close();
            server.close();
        }
    }

    @Test
    void subjectsHeadersAndPayloadsStayText() throws Exception {
        client.jetStream()
                .publish("jobs." + MARKUP, new Headers().add("<b>", MARKUP), (MARKUP + RIGHT_TO_LEFT).getBytes(UTF_8));
        client.jetStream().publish("jobs.json", "{\"n\":12345678901234567891}".getBytes(UTF_8));
        client.jetStream().publish("jobs.binary", new byte[500_000]);
        visit("messages/JOBS?from=1");
        browser.click("//summary[contains(., 'jobs.json')]");
        browser.click("//summary[contains(., 'jobs.binary')]");
        browser.awaitText(
                "jobs." + MARKUP, "<b>", MARKUP + "U+202E", "\"n\": 12345678901234567891", "0010  00 00", "cut to");
        assertThat(browser.text()).doesNotContain(RIGHT_TO_LEFT);
        assertThat(browser.evaluate("document.querySelectorAll('main img, main b').length")
                        .asInt())
                .isZero();
    }

    @Test
    void aLinkCannotMakeThePageSendCommands() throws Exception {
        String name = "JOBS 0\r\n\r\nPUB $JS.API.STREAM.DELETE.JOBS";
        visit("streams/" + URLEncoder.encode(name, UTF_8).replace("+", "%20"));
        browser.awaitText("not a valid name");
        visit("streams/JOBS%200%0D%0A%0D%0APUB%20x");
        browser.awaitText("not a valid subject");
    }

    @Test
    void messagesAreFilteredAndPagedFromTheNewest() throws Exception {
        for (int i = 1; i <= 90; i++) {
            client.jetStream().publish(i % 3 == 0 ? "jobs.third" : "jobs.other", ("job " + i + ";").getBytes(UTF_8));
        }
        visit("messages/JOBS");
        browser.awaitText("job 90;", "job 66;");
        browser.type("[name=subject]", "*.third" + ENTER);
        browser.awaitText("job 90;", "job 18;");
        assertThat(browser.text()).doesNotContain("jobs.other", "job 15;");
        browser.click("//a[. = 'Older']");
        browser.awaitText("job 15;", "job 3;");
        assertThat(browser.text()).doesNotContain("job 18;");
    }

    @Test
    void aStuckConsumerIsExplainedAndItsDeadLetterHasARedriveCommand() throws Exception {
        api("STREAM.CREATE.DEAD", "{'name':'DEAD','subjects':['dead']}");
        api(
                "CONSUMER.CREATE.JOBS.w",
                "{'stream_name':'JOBS','config':{'durable_name':'w','ack_policy':'explicit',"
                        + "'max_ack_pending':1,'ack_wait':600000000000,'metadata':{'millrace.dead_letter':'dead'}}}");
        client.jetStream().publish("jobs.first", new byte[1]);
        client.jetStream().publish("jobs.second", new byte[1]);
        var job = client.getConsumerContext("JOBS", "w").next();
        visit("consumers/JOBS/w");
        browser.awaitText("Max ack pending", "jobs.first");
        job.term();
        browser.awaitText("No pull requests");
        visit("dead-letters");
        browser.click("//summary[contains(., 'jobs.first')]");
        browser.awaitText("Consumer w of JOBS", "millrace redrive --seq 1 DEAD");
    }

    @Test
    void bucketsShowTheirKeysAndObjectsAndHealthItsVerdict() throws Exception {
        client.keyValueManagement()
                .create(KeyValueConfiguration.builder().name("flags").build());
        client.keyValue("flags").put("colour", "teal");
        client.objectStoreManagement()
                .create(ObjectStoreConfiguration.builder("files").build());
        client.objectStore("files").put(MARKUP, new byte[2048]);
        visit("buckets");
        browser.awaitText("files", "flags");
        assertThat(browser.text()).containsSubsequence("files", "flags");
        browser.click("//a[. = 'flags']");
        browser.awaitText("colour", "teal");
        visit("buckets/OBJ_files");
        browser.awaitText(MARKUP, "2.0 KiB");
        visit("health");
        browser.awaitText("passes its health probe", "No loss has been found");
    }

    @Test
    void aTieredStreamShowsItsFolderAndHealthTheLackOfItsBucket(@TempDir Path store) throws Exception {
        TieredStream tiered = new TieredStream().startAndFill();
        tiered.saveTo(store);
        server.close();
        server = TestServer.start(store, 1, Clock.SYSTEM, HTTP);

        visit("streams/S");
        browser.awaitText(
                "object(s) under " + tiered.bucket.objects().firstKey().replaceAll("/.*", "/"));
        visit("health");
        browser.awaitText("Needs attention", "object store: not configured");
    }

    @Test
    void contentsTakeALoginAndItsPermissions() throws Exception {
        client.jetStream().publish("jobs.a", "the secret".getBytes(UTF_8));
        NKey key = NKey.createUser(new SecureRandom());
        server.reload(HTTP + "authorization { users: [{nkey: " + new String(key.getPublicKey())
                + "}, {user: ann, password: pw, permissions { publish: '$JS.API.INFO' }}] }");
        visit("streams");
        browser.awaitText("jobs.>", "only what this server holds");
        visit("messages/JOBS");
        browser.awaitText("shown only to a NATS user");
        browser.click("//main//a[. = 'Log in']");
        browser.type("[name=user]", "ann");
        browser.type("[name=pass]", "p" + ENTER);
        browser.awaitText("Authorization Violation");
        browser.type("[name=pass]", "w" + ENTER);
        browser.awaitText("may not publish to $JS.API.STREAM.MSG.GET.JOBS");
        browser.click("//button[. = 'Log out']");
        browser.click("//main//a[. = 'Log in']");
        browser.click("//option[contains(., 'NKey')]");
        browser.type("[name=key]", new String(key.getSeed()) + ENTER);
        browser.awaitText("the secret");
    }

    @Test
    void aCredsFileLogsInToItsAccount(@TempDir Path folder) throws Exception {
        Jwts jwts = new Jwts();
        Signer account = Signer.random(KeyKind.ACCOUNT);
        NKey key = NKey.createUser(new SecureRandom());
        String user =
                jwts.issue(account, new String(key.getPublicKey()), "user", "", "'subs':-1,'payload':-1,'data':-1");
        Path creds = Files.writeString(folder.resolve("user.creds"), user + "\n\n" + new String(key.getSeed()));
        String config = HTTP + "jetstream: false\n" + jwts.config("MEMORY", jwts.account(account, ""));
        try (TestServer operated = TestServer.start(folder, 1, Clock.SYSTEM, config)) {
            browser.open("http://localhost:" + operated.millrace().monitorPort() + "/nats/ui/#/login");
            browser.click("//option[contains(., 'NKey')]");
            browser.type("[name=file]", creds.toString());
            browser.click("//button[. = 'Log in']");
            browser.awaitText("account " + account.publicKey(), "Log out");
        }
    }

    private void visit(String view) {
        browser.open("http://127.0.0.1:" + server.millrace().monitorPort() + "/nats/ui#/" + view);
    }

    private void api(String operation, String body) throws InterruptedException {
        byte[] request = body.replace('\'', '"').getBytes(UTF_8);
        assertThat(client.request("$JS.API." + operation, request, TestServer.PATIENCE)
                        .getData())
                .asString(UTF_8)
                .doesNotContain("\"error\"");
    }
}
