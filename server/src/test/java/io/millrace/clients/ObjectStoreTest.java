package io.millrace.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testing.WithOfficialClient;
import io.nats.client.ObjectStore;
import io.nats.client.api.ObjectInfo;
import io.nats.client.api.ObjectStoreConfiguration;
import java.io.ByteArrayOutputStream;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ObjectStoreTest extends WithOfficialClient {
    private ObjectStore files;

    @BeforeEach
    void createTheBucket() throws Exception {
        admin.objectStoreManagement()
                .create(ObjectStoreConfiguration.builder("files").build());
        files = admin.objectStore("files");
    }

    @Test
    void anObjectOfManyChunksComesBackWholeAfterARestart() throws Exception {
        byte[] film = new byte[3_000_000];
        new Random(1).nextBytes(film);
        assertThat(files.put("holiday/film.mp4", film).getChunks()).isGreaterThan(20);

        restart();
        files = admin.objectStore("files");

        assertThat(contentOf("holiday/film.mp4")).isEqualTo(film);
    }

    @Test
    void replacingOrDeletingAnObjectFreesItsSpace() throws Exception {
        files.put("replaced", new byte[300_000]);
        files.put("deleted", new byte[300_000]);

        files.put("replaced", bytes("short"));
        files.delete("deleted");

        assertThat(files.getList()).extracting(ObjectInfo::getObjectName).containsExactly("replaced");
        assertThat(contentOf("replaced")).isEqualTo(bytes("short"));
        assertThat(files.getStatus().getSize()).isLessThan(2000);
    }

    @Test
    void aSealedBucketIsReadThroughALinkAndTakesNothingNew() throws Exception {
        files.addLink("latest", files.put("v1", bytes("first")));
        files.seal();

        assertThat(contentOf("latest")).isEqualTo(bytes("first"));
        assertRefused(10109, () -> files.put("v2", bytes("second")));
    }

    private byte[] contentOf(String name) throws Exception {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        files.get(name, content);
        return content.toByteArray();
    }
}
