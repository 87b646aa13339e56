package io.millrace.jetstream.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CatalogTest extends StreamScenario {
    @Test
    void deletionsAndCreationsSentAtOnceTakeEffectInTheirOrder() throws Exception {
        List.of("A", "B", "C").forEach(name -> api("STREAM.CREATE." + name, "{'name':'" + name + "'}"));
        List<String> calls =
                List.of("DELETE.A", "DELETE.B", "DELETE.C", "DELETE.B", "CREATE.C", "CREATE.D", "DELETE.D");
        int[] sids = IntStream.range(0, calls.size())
                .map(i -> client.sub("reply." + i))
                .toArray();
        StringBuilder burst = new StringBuilder();
        for (int i = 0; i < calls.size(); i++) {
            String call = calls.get(i);
            String body = call.startsWith("CREATE") ? "{\"name\":\"" + call.substring(7) + "\"}" : "";
            burst.append("PUB $JS.API.STREAM.%s reply.%d %d\r\n%s\r\n".formatted(call, i, body.length(), body));
        }
        client.send(burst.toString());

        assertThat(IntStream.of(sids)
                        .map(sid -> json(client.next(sid)).at("/error/code").asInt(0)))
                .containsExactly(0, 0, 0, 404, 0, 0, 0);
        restart();
        assertThat(api("STREAM.NAMES", "").get("streams")).hasToString("[\"C\"]");
    }

    @Test
    void theAccountsFiguresAndListingFollowEachChange() {
        stream("'max_bytes':1000");
        api("STREAM.CREATE.M", "{'name':'M','storage':'memory','max_bytes':70}");
        assertThat(figures()).containsExactly(2, 1000, 70, 2);
        updateStream("'max_bytes':3000");
        assertThat(figures()).containsExactly(2, 3000, 70, 2);
        api("STREAM.DELETE.S", "");
        assertThat(figures()).containsExactly(1, 0, 70, 1);
    }

    @Test
    void subjectsAreListedInOrderOfNameFromAnyOffset() {
        stream();
        Random random = new Random(1);
        TreeSet<String> subjects = new TreeSet<>();
        while (subjects.size() < 300) {
            StringBuilder subject = new StringBuilder("s.");
            random.ints(1 + random.nextInt(14), 0, 2).forEach(letter -> subject.append("a~".charAt(letter)));
            subjects.add(subject.toString());
            client.pub(subject.toString(), "");
        }
        client.flush();

        assertThat(api("STREAM.INFO.S", "{'subjects_filter':'>','offset':7}")
                        .at("/state/subjects")
                        .propertyNames())
                .containsExactlyElementsOf(subjects.stream().skip(7).toList());
    }

    private List<Integer> figures() {
        JsonNode account = api("INFO", "");
        return List.of(
                account.get("streams").asInt(),
                account.get("reserved_storage").asInt(),
                account.get("reserved_memory").asInt(),
                api("STREAM.LIST", "").get("streams").size());
    }
}
