package io.millrace.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import io.millrace.jetstream.model.StoreFolder;
import io.millrace.store.FolderSurvey;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderChecksTest {
    private static final long MIB = 1 << 20;
    private static final String PRIVATE = "rwxr-x---";

    @TempDir
    Path root;

    @Test
    void aPrivateStoreInAFolderThatOthersMayEnterIsWell() throws IOException {
        assertThat(findings(entry("", "nats", "rwxr-xr-x"), entry("streams", "nats", PRIVATE)))
                .isEmpty();
    }

    @Test
    void aVolumeOfRootThatIsMountedForTheGroupIsWell() throws IOException {
        assertThat(findings(entry("", "root", "rwxrwx---"), entry("streams", "nats", PRIVATE)))
                .isEmpty();
    }

    @Test
    void messagesAreExposedOnlyIfOthersGetAllTheWayIn() throws IOException {
        assertThat(findings(entry("", "nats", PRIVATE), entry("streams", "nats", "rwxrwxrwx")))
                .isEmpty();
        assertThat(findings(entry("", "nats", "rwxr-xr-x"), entry("streams", "nats", "rwxr-xr-x")))
                .singleElement(STRING)
                .contains("readable by others");
        assertThat(findings(entry("", "nats", "rwxrwxrwx"), entry("streams", "nats", PRIVATE)))
                .singleElement(STRING)
                .contains("writable by others");
    }

    @Test
    void aFolderWithoutItsWriteBitIsAnError() throws IOException {
        assertThat(findings(entry("", "nats", PRIVATE), entry("journal", "nats", "r-x------")))
                .singleElement(STRING)
                .contains("ERROR", "not writable", "journal");
    }

    @Test
    void aFileOfAnotherOwnerIsNamed() throws IOException {
        assertThat(findings(entry("streams", "nats", PRIVATE), entry("journal", "root", PRIVATE)))
                .satisfiesExactly(
                        line -> assertThat(line).contains("ERROR", "no permission for", "journal"),
                        line -> assertThat(line).contains("WARNING", "mixed owners", "journal"));
    }

    @Test
    void whatAnotherUserMayNotWriteSaysNothingOfTheServer() throws IOException {
        StoreFolder folder = FolderSurvey.of(root, List.of(entry("streams", "broker", PRIVATE)));

        assertThat(Visits.lines(Diagnosis.of("", FolderChecks.seenBy(folder, "nats"), List.of())))
                .singleElement(STRING)
                .contains("NOTE", "belongs to user broker");
    }

    @Test
    void freeSpaceIsJudgedByTheVolumeAndByWhereTheServerStops() {
        assertThat(onVolume("ext4", 50 * MIB, 1000 * MIB)).singleElement(STRING).contains("ERROR", "50.0 MiB");
        assertThat(onVolume("ext4", 4000 * MIB, 100_000 * MIB))
                .singleElement(STRING)
                .contains("WARNING free_space");
        assertThat(onVolume("ext4", 6000 * MIB, 100_000 * MIB)).isEmpty();
        assertThat(onVolume("ext4", 100_000 * MIB, 10_000_000 * MIB)).isEmpty();
    }

    @Test
    void aStoreInMemoryIsTemporaryWhereverItIsMounted() {
        assertThat(onVolume("tmpfs", 900 * MIB, 1000 * MIB))
                .singleElement(STRING)
                .contains("temporary_store", "tmpfs");
    }

    private static List<String> onVolume(String type, long free, long total) {
        StoreFolder.Paths none = StoreFolder.Paths.of(List.of());
        StoreFolder folder =
                new StoreFolder("/data", "", type, false, free, total, 96 * MIB, "nats", none, none, none, none, none);
        return FolderChecks.ofServer(folder, "n1").stream()
                .map(finding -> finding.severity() + " " + finding.check() + " " + finding.problem())
                .toList();
    }

    private List<String> findings(FolderSurvey.Entry... entries) throws IOException {
        return FolderChecks.ofServer(FolderSurvey.of(root, List.of(entries)), "n1").stream()
                .filter(finding -> finding.check().equals("permissions"))
                .map(finding -> finding.severity() + " " + finding.problem())
                .toList();
    }

    /** As the user {@code nats} sees it. */
    private FolderSurvey.Entry entry(String name, String owner, String mode) {
        boolean isUsable = owner.equals("nats") ? mode.startsWith("rw") : mode.startsWith("rw", 3);
        return new FolderSurvey.Entry(
                root.resolve(name),
                true,
                owner,
                PosixFilePermissions.fromString(mode),
                isUsable,
                0,
                FileTime.fromMillis(0));
    }
}
