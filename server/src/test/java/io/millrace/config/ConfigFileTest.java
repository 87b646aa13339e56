package io.millrace.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
    @TempDir
    Path folder;

    private Path write(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    private static ServerOptions read(Path file) {
        Settings settings = new Settings(Map.of());
        settings.readFile(file);
        return settings.toOptions();
    }

    @Test
    void anIncludeIsRelativeToItsFileAndFillsTheBlockItStandsIn() throws IOException {
        write("parts/store.conf", "include 'size.conf'\nstore_dir: /data");
        write("parts/size.conf", "SIZE: 1KB");
        Path main = write("main.conf", "jetstream { include ./parts/store.conf; max_file: $SIZE }");

        assertThat(read(main).jetStream().storeDir()).isEqualTo(Path.of("/data"));
        assertThat(read(main).jetStream().maxFileStore()).hasValue(1024);
    }

    @Test
    void anErrorInAnIncludedFileNamesThatFile() throws IOException {
        Path part = write("part.conf", "\n  prot: 1");
        Path main = write("main.conf", "include part.conf");
        assertThatThrownBy(() -> read(main)).hasMessage(part + ":2:3: unknown field \"prot\"; did you mean \"port\"?");
    }

    @Test
    void aMissingIncludeNamesTheLineThatAskedForIt() throws IOException {
        Path main = write("main.conf", "include gone.conf");
        assertThatThrownBy(() -> read(main))
                .hasMessageStartingWith(main + ":1:9: cannot read " + folder.resolve("gone.conf"));
    }

    @Test
    void aCycleOfIncludesIsRefused() throws IOException {
        write("b.conf", "include ./a.conf");
        Path a = write("a.conf", "include b.conf");
        assertThatThrownBy(() -> read(a)).hasMessageEndingWith("a.conf includes itself");
    }

    @Test
    void includesThatMultiplyAreRefused() throws IOException {
        write("0.conf", "");
        for (int i = 1; i <= 40; i++) {
            write(i + ".conf", ("include " + (i - 1) + ".conf\n").repeat(2));
        }
        assertThatThrownBy(() -> read(folder.resolve("40.conf"))).hasMessageEndingWith("more than 10000 files");
    }

    @Test
    void theSizeLimitCountsEveryIncludedFile() throws IOException {
        write("half.conf", "#".repeat(Parser.MAX_BYTES / 2));
        Path main = write("main.conf", "include half.conf\ninclude half.conf");
        assertThatThrownBy(() -> read(main)).hasMessage(main + ":2:9: the config is larger than 16 MiB");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16", "x-UTF-16LE-BOM", "UTF-16LE", "UTF-16BE", "windows-1252"})
    void anotherEncodingIsNamedAsTheCause(String encoding) throws IOException {
        Path file = Files.writeString(folder.resolve("a.conf"), "# c\r\nserver_name: café", Charset.forName(encoding));
        assertThatThrownBy(() -> read(file)).hasMessageContaining("save the file as UTF-8");
    }

    @Test
    void aCommentInAnotherEncodingDoesNoHarm() throws IOException {
        Path file = Files.writeString(folder.resolve("a.conf"), "port: 7 # café\r\n", ISO_8859_1);
        assertThat(read(file).client().port()).isEqualTo(7);
    }
}
