package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs bin/millrace in a small checkout, with scripts in place of Maven and the JVM. */
@DisabledOnOs(OS.WINDOWS)
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LauncherTest {
    private static final String MAVEN = """
            echo build >> "$JAVA_HOME/builds"
            if grep -q broken server/src/main/Source; then echo 'Source does not compile'; exit 1; fi
            mkdir target && cp server/src/main/Source target/millrace.jar
            """;
    private static final String JAVA = """
            #!/bin/sh
            case $* in
              *AOT*-version) test -e "$JAVA_HOME/has-aot"; exit ;;
              *TrainingRun*) test ! -e "$JAVA_HOME/cannot-train"; exit ;;
              *-Xshare:dump* | *AOTMode=create*) for last; do :; done; echo classes > "${last#*=}"; exit ;;
            esac
            echo "pid $$"
            printf '%s\\n' "$@"
            """;

    @TempDir
    Path folder;

    private final Map<String, String> environment = new HashMap<>();
    private Path checkout;
    private Path launcher;

    private record Run(int status, List<String> lines) {
        Path file(String option) {
            String flag = lines.stream()
                    .filter(line -> line.startsWith(option))
                    .findFirst()
                    .orElseThrow();
            return Path.of(flag.substring(option.length()));
        }

        Path jar() {
            return Path.of(lines.get(lines.indexOf("-jar") + 1));
        }
    }

    @BeforeEach
    void makeACheckout() throws IOException {
        checkout = folder.resolve("a checkout");
        launcher = write(checkout.resolve("bin/millrace"), Files.readString(Path.of("bin/millrace")));
        write(checkout.resolve("bin/build.sh"), Files.readString(Path.of("bin/build.sh")));
        write(checkout.resolve("mvnw"), MAVEN);
        write(checkout.resolve("pom.xml"), "");
        write(checkout.resolve("server/pom.xml"), "");
        write(checkout.resolve(".mvn/jvm.config"), "");
        write(folder.resolve("a jdk/bin/java"), JAVA);
        environment.put("JAVA_HOME", folder.resolve("a jdk").toString());
        environment.put("MILLRACE_JAVA_OPTS", "");
        editSource("first");
    }

    @Test
    void theJvmTakesOverTheProcessWithTheArgumentsIntactEvenThroughALink() throws IOException {
        launcher = Files.createSymbolicLink(folder.resolve("nats-server"), Path.of("a checkout/bin/millrace"));
        Process process = start("-n", "two words", "*", "");
        assertThat(finish(process).lines()).contains("pid " + process.pid()).endsWith("-n", "two words", "*", "");
    }

    @Test
    void onlyAChangeOfTheSourcesBuildsAgainAndTheOldJarStaysAsItWas() throws IOException {
        Path first = finish(start()).jar();
        assertThat(finish(start()).jar()).isEqualTo(first);
        assertThat(builds()).isOne();

        editSource("second");

        assertThat(finish(start()).jar()).hasContent("second");
        assertThat(first).hasContent("first");
    }

    @Test
    void severalStartsAtOnceShareOneBuild() throws IOException {
        for (Process process : List.of(start(), start(), start(), start())) {
            assertThat(finish(process).jar()).hasContent("first");
        }
        assertThat(builds()).isOne();
    }

    @Test
    void theLockOfAKilledBuilderIsTakenOver() throws IOException {
        write(checkout.resolve(".build/lock"), ProcessHandle.current().pid() + " 7");
        assertThat(finish(start()).jar()).hasContent("first");
    }

    @Test
    void aFailedBuildShowsItsOutputAndStartsNothing() throws IOException {
        finish(start());
        editSource("broken");

        Run run = finish(start());

        assertThat(run.status()).isOne();
        assertThat(run.lines()).contains("Source does not compile").doesNotContain("-jar");
        assertThat(checkout.resolve(".build/lock")).doesNotExist();
    }

    @Test
    void oldBuildsAreRemovedUnlessAServerRunsFromThem() throws IOException {
        Path unused = finish(start()).jar().getParent();
        editSource("second");
        Path inUse = finish(start()).jar().getParent();
        write(inUse.resolve("pid." + ProcessHandle.current().pid()), "");
        Files.setLastModifiedTime(unused, FileTime.fromMillis(0));
        Files.setLastModifiedTime(inUse, FileTime.fromMillis(0));

        editSource("third");
        finish(start());

        assertThat(unused).doesNotExist();
        assertThat(inUse.resolve("millrace.jar")).hasContent("second");
    }

    @Test
    void theUsersJvmOptionsComeLastAndMayChooseTheCollector() throws IOException {
        assertThat(finish(start()).lines()).anyMatch(flag -> flag.matches("-XX:\\+Use.*GC"));
        environment.put("MILLRACE_JAVA_OPTS", "-Xmx1g -XX:+UseZGC");
        assertThat(finish(start()).lines())
                .containsSequence("-Xmx1g", "-XX:+UseZGC", "-jar")
                .filteredOn(flag -> flag.matches("-XX:\\+Use.*GC"))
                .hasSize(1);
    }

    @Test
    void anEditThatKeepsTheSizeAndTheDateIsNoticed() throws IOException {
        Path source = checkout.resolve("server/src/main/Source");
        FileTime date = Files.getLastModifiedTime(source);
        finish(start());

        editSource("later");
        Files.setLastModifiedTime(source, date);

        assertThat(finish(start()).jar()).hasContent("later");
    }

    @Test
    void aJvmWithoutAnAotCacheGetsAClassArchive() throws IOException {
        assertThat(finish(start()).file("-XX:SharedArchiveFile=")).hasContent("classes");
    }

    @Test
    void aJvmWithAnAotCacheGetsThatUnlessTheUserDecidesOnSharing() throws IOException {
        write(folder.resolve("a jdk/has-aot"), "");
        Run run = finish(start());
        assertThat(run.file("-XX:AOTCache=")).hasContent("classes");
        assertThat(run.lines()).noneMatch(flag -> flag.startsWith("-Xshare"));

        environment.put("MILLRACE_JAVA_OPTS", "-Xshare:off");
        assertThat(finish(start()).lines()).contains("-jar").noneMatch(flag -> flag.startsWith("-XX:AOTCache"));
    }

    @Test
    void aFailedTrainingLeavesTheJvmItsOwnArchive() throws IOException {
        write(folder.resolve("a jdk/cannot-train"), "");
        assertThat(finish(start()).lines()).contains("-jar").noneMatch(flag -> flag.startsWith("-XX:SharedArchive"));
    }

    @Test
    void manyCoresGetTheParallelCollector() throws IOException {
        environment.put("PATH", folder.resolve("tools") + ":" + System.getenv("PATH"));
        write(folder.resolve("tools/nproc"), "#!/bin/sh\necho 7");
        assertThat(finish(start()).lines()).contains("-XX:+UseSerialGC");

        write(folder.resolve("tools/nproc"), "#!/bin/sh\necho 8");
        assertThat(finish(start()).lines()).contains("-XX:+UseParallelGC").doesNotContain("-XX:+UseSerialGC");
    }

    @Test
    void aWrongJavaHomeIsNamed() throws IOException {
        environment.put("JAVA_HOME", folder.toString());
        assertThat(finish(start()))
                .isEqualTo(new Run(1, List.of("millrace: JAVA_HOME is " + folder + ", which has no bin/java")));
    }

    @Test
    void anInstalledCopyStartsAtOnceThroughALinkAndBuildsNothing() throws IOException {
        Path home = install();
        launcher = Files.createSymbolicLink(folder.resolve("nats-server"), launcher);

        Run run = finish(start("-js"));

        assertThat(run.jar()).isEqualTo(home.resolve("lib/millrace.jar"));
        assertThat(run.lines()).endsWith("-js").noneMatch(flag -> flag.startsWith("-XX:SharedArchive"));
        assertThat(folder.resolve("a jdk/builds")).doesNotExist();
    }

    @Test
    void theLocalClusterFindsTheLauncherThroughALink() throws IOException {
        Path script = write(install().resolve("bin/local-cluster"), Files.readString(Path.of("bin/local-cluster")));
        launcher = Files.createSymbolicLink(folder.resolve("cluster"), script);

        Run run = finish(start("stores"));

        assertThat(run.status()).isZero();
        assertThat(run.lines()).contains("stores/n1", "stores/n2", "stores/n3");
    }

    @Test
    void aPreparedCopyUsesItsArchiveUntilTheJarChanges() throws IOException {
        Path home = install();
        assertThat(finish(start("prepare"))).isEqualTo(new Run(0, List.of()));
        assertThat(finish(start()).file("-XX:SharedArchiveFile="))
                .startsWith(home)
                .hasContent("classes");

        write(home.resolve("lib/millrace.jar"), "a later release");
        assertThat(finish(start()).lines()).contains("-jar").noneMatch(flag -> flag.startsWith("-XX:SharedArchive"));
    }

    @Test
    void aCopyThatCannotBeWrittenToUsesTheCacheOnlyWhileOthersCannotChangeIt() throws IOException {
        // A file in the folder's place stops root too, which permissions would not.
        write(install().resolve("lib/classes"), "");
        Path cache = Files.createDirectory(folder.resolve("cache"));
        Files.setPosixFilePermissions(cache, PosixFilePermissions.fromString("rwx------"));
        environment.put("XDG_CACHE_HOME", cache.toString());
        finish(start("prepare"));
        assertThat(finish(start()).file("-XX:SharedArchiveFile=")).startsWith(cache);

        Files.setPosixFilePermissions(cache, PosixFilePermissions.fromString("rwxrwxrwx"));
        assertThat(finish(start()).lines()).contains("-jar").noneMatch(flag -> flag.startsWith("-XX:SharedArchive"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"-sl=term=pid", "--sl term=pid", "-signal=term=pid", "-c a.conf --signal term=pid"})
    void aSignalNeedsNoJava(String arguments) throws IOException {
        install();
        environment.put("JAVA_HOME", "nowhere");
        Process server = new ProcessBuilder("sleep", "30").start();
        write(folder.resolve("pid"), server.pid() + "\n");

        assertThat(finish(start(arguments.split(" ", -1)))).isEqualTo(new Run(0, List.of()));
        assertThat(server.onExit().join().exitValue()).isEqualTo(128 + 15);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-sl", "-sl=", "-sl stop=none -h", "-sl stop=none 7", "--pass -sl=stop=none"})
    void anythingButAPlainSignalIsLeftToTheJvm(String arguments) throws IOException {
        install();
        assertThat(finish(start(arguments.split(" ", -1))).lines()).contains("-jar");
    }

    @Test
    void theWindowsLauncherHasTheSameJvmFlags() throws IOException {
        assertThat(optionsIn("bin/millrace.cmd", "set \"MILLRACE_FLAGS="))
                .isNotEmpty()
                .isEqualTo(optionsIn("bin/millrace", "jvm_flags="));
    }

    private static List<String> optionsIn(String script, String assignment) throws IOException {
        return Files.readAllLines(Path.of(script)).stream()
                .filter(line -> line.startsWith(assignment))
                .flatMap(line -> Pattern.compile("-[XD][^ '\"]+").matcher(line).results())
                .map(MatchResult::group)
                .toList();
    }

    private Path install() throws IOException {
        Path home = folder.toRealPath().resolve("an installed copy");
        for (String script : List.of("bin/millrace", "bin/build.sh", "bin/installed.sh")) {
            write(home.resolve(script), Files.readString(Path.of(script)));
        }
        write(
                home.resolve("lib/signal.sh"),
                Files.readString(Path.of("server/src/main/resources/io/millrace/cli/signal.sh")));
        write(home.resolve("lib/millrace.jar"), "a release");
        launcher = home.resolve("bin/millrace");
        return home;
    }

    private void editSource(String text) throws IOException {
        write(checkout.resolve("server/src/main/Source"), text);
    }

    private int builds() throws IOException {
        return Files.readAllLines(folder.resolve("a jdk/builds")).size();
    }

    private Process start(String... args) throws IOException {
        List<String> command = new ArrayList<>(List.of(launcher.toString()));
        command.addAll(List.of(args));
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
        builder.environment().putAll(environment);
        return builder.start();
    }

    private static Run finish(Process process) throws IOException {
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Run(process.onExit().join().exitValue(), output.lines().toList());
    }

    private static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }
}
