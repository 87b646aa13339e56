package io.millrace.jetstream.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.testing.NatsFiles;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchiveReaderTest {
    @TempDir
    Path spool;

    private MessageTally.Total read(byte[] archive) throws IOException {
        MessageTally tally = new MessageTally();
        ArchiveReader.read(new ByteArrayInputStream(archive), spool, 1 << 20, tally);
        return tally.total();
    }

    private static byte[] fixture(String name) throws IOException {
        return Files.readAllBytes(NatsFiles.of(name));
    }

    @Test
    void anS2RepeatCopiesFromTheLastOffsetAtEachOfItsLengths() throws IOException {
        int total = 2 + 4 + 5 + (8 + 1) + (260 + 2) + (65_540 + 3);
        ByteSink block = new ByteSink(0).putVarint(total).putByte(1 << 2).put("ab");
        block.put(new byte[] {1, 2, 1 << 2 | 1, 0, 5 << 2 | 1, 0, 1, 6 << 2 | 1, 0, 2, 0, 7 << 2 | 1, 0, 3, 0, 0});
        ByteSink plain = new ByteSink(0);

        S2Block.decode(block.array(), 0, block.size(), plain);

        assertThat(plain.viewIn(new Slice())).hasToString("ab".repeat(total).substring(0, total));
    }

    @ParameterizedTest
    @ValueSource(strings = {"archive-2.15.s2", "tar-2.9.s2"})
    void anArchiveThatIsCutShortAnywhereIsRefused(String name) throws IOException {
        byte[] plain = Archives.plain(fixture(name));
        int step = name.startsWith("tar") ? 256 : 7;
        for (int length = 0; length < plain.length; length += step) {
            byte[] cut = Archives.compressed(Arrays.copyOf(plain, length));
            assertThatThrownBy(() -> read(cut)).as("cut at %d", length).isInstanceOf(IOException.class);
        }
        assertThat(spool).isEmptyDirectory();
    }

    @Test
    void noFlippedBitChangesAMessage() throws IOException {
        byte[] archive = fixture("archive-2.15.s2");
        MessageTally.Total intact = read(archive);
        int refused = 0;
        for (int at = 0; at < archive.length; at++) {
            byte[] flipped = archive.clone();
            flipped[at] ^= (byte) (1 << (at % 8));
            try {
                assertThat(read(flipped)).isEqualTo(intact);
            } catch (IOException e) {
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(archive.length * 9 / 10);
    }

    @Test
    void aTarOfAStreamFolderIsReadWhateverTheOrderOfItsFiles() throws IOException {
        Path folder = NatsFiles.of("store-2.15/jetstream/$G/streams/Z");
        MessageTally direct = new MessageTally();
        NatsStore.open(folder).read(direct);

        assertThat(read(Archives.tarOf(folder)))
                .isEqualTo(direct.total())
                .extracting(MessageTally.Total::count)
                .isEqualTo(95L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"../meta.inf", "/etc/meta.inf", "obs/../../o.dat"})
    void aTarNameThatLeavesItsFolderIsRefused(String name) {
        assertThatThrownBy(() -> read(Archives.tarHeader(name, 0))).hasMessageContaining("no backup has");
    }

    @Test
    void anAbsurdSizeIsRefusedBeforeItsBytesCome() {
        ByteSink entry =
                new ByteSink(0).put("NATSARC1").put(new byte[] {1, 0, 0, 0}).putVarint(1L << 40);
        ByteSink block = new ByteSink(0).putVarint(1L << 31);

        assertThatThrownBy(() -> read(Archives.compressed(entry.toBytes())))
                .hasMessageContaining("claims 1099511627776");
        assertThatThrownBy(() -> read(Archives.tarHeader("msgs/1.blk", 1L << 32)))
                .hasMessageContaining("larger than");
        assertThatThrownBy(() -> S2Block.decode(block.array(), 0, block.size(), entry))
                .hasMessageContaining("corrupt");
    }

    @Test
    void anEndlessTarNameIsRefused() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes)) {
            TarArchiveEntry name = new TarArchiveEntry(TarConstants.GNU_LONGLINK, TarConstants.LF_GNUTYPE_LONGNAME);
            name.setSize(100_000);
            tar.putArchiveEntry(name);
            tar.write("n".repeat(100_000).getBytes(UTF_8));
            tar.closeArchiveEntry();
        }
        assertThatThrownBy(() -> read(Archives.compressed(bytes.toByteArray())))
                .hasMessageContaining("oversized tar header");
    }
}
