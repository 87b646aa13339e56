package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

class CompletionTest {
    private static final Path FOLDER = Path.of("packaging/completion");

    @Test
    void theScriptsHaveTheCommandsAndFlagsOfTheHelpTexts() throws IOException {
        CompletionScripts scripts = new CompletionScripts();
        Map<String, String> expected =
                Map.of("millrace.bash", scripts.bash(), "_millrace", scripts.zsh(), "millrace.fish", scripts.fish());
        for (Map.Entry<String, String> script : expected.entrySet()) {
            Path file = FOLDER.resolve(script.getKey());
            if (System.getenv("UPDATE_COMPLETION") != null) {
                Files.writeString(file, script.getValue());
            }
            assertThat(file)
                    .as("run this test with UPDATE_COMPLETION=1 in the environment to write the scripts anew")
                    .hasContent(script.getValue());
        }
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void bashOffersWhatFitsThePlace() throws IOException {
        assertThat(complete("mi")).containsExactly("migrate");
        assertThat(complete("store", "")).containsExactly("ls", "verify", "repair", "dump");
        assertThat(complete("migrate", "plan", "--to-c")).containsExactly("--to-creds");
        assertThat(complete("--signal", "re")).containsExactly("reopen", "reload");
        assertThat(complete("-c", "")).isEmpty();
        List<String> offered = complete("-");
        for (Flag flag : Flag.values()) {
            assertThat(offered)
                    .containsAll(flag.names().stream().map(Flag::dashed).toList());
        }
    }

    private static List<String> complete(String... words) throws IOException {
        String script = """
                . "$0"; COMP_WORDS=(millrace "$@"); COMP_CWORD=$#; _millrace
                for word in "${COMPREPLY[@]}"; do printf '%s\\n' "$word"; done
                """;
        List<String> command = new ArrayList<>(List.of("bash", "-c", script, FOLDER + "/millrace.bash"));
        command.addAll(List.of(words));
        Process bash = new ProcessBuilder(command).redirectErrorStream(true).start();
        return new String(bash.getInputStream().readAllBytes(), UTF_8).lines().toList();
    }
}
