package io.millrace.cluster.meta;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.cluster.meta.Placement.Server;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StreamConfig;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PlacementTest {
    private static final String REFUSED = "no suitable peers for placement";

    private final List<Server> servers = new ArrayList<>();
    private String uniqueTag = "";
    private List<String> holders = List.of();
    private Set<String> avoided = Set.of();

    private void online(String name, String... tags) {
        servers.add(new Server(name, List.of(tags), true, false, 100, 100, 0, 0, 0, false));
    }

    private void offline(String name, String... tags) {
        servers.add(new Server(name, List.of(tags), false, false, 100, 100, 0, 0, 0, false));
    }

    private void loaded(String name, int streams, long freeFile, long freeMemory, String... tags) {
        servers.add(new Server(name, List.of(tags), true, false, freeFile, freeMemory, streams, 0, 0, false));
    }

    private void limitedToTwoReplicated(String name, int replicated, String... tags) {
        servers.add(new Server(name, List.of(tags), true, false, 100, 100, replicated, replicated, 2, false));
    }

    /** The chosen names, or the refusal. */
    private String place(int replicas, String members) {
        StreamConfig config = Json.read(Slice.of("{" + members.replace('\'', '"') + "}"), StreamConfig.class, true)
                .with(c -> c.numReplicas = replicas);
        try {
            return String.join(" ", Placement.choose(servers, "C", uniqueTag, config, false, holders, avoided));
        } catch (ApiException refusal) {
            assertThat(refusal.error().errCode()).isEqualTo(ErrorCode.CLUSTER_NO_PEERS.number());
            return refusal.error().description();
        }
    }

    @Test
    void streamsSpreadByCountThenFreeSpaceThenNameWhateverTheOrderOfTheServers() {
        loaded("busy", 2, 900, 900);
        loaded("b", 1, 10, 50);
        loaded("a", 1, 10, 50);
        loaded("roomy", 1, 20, 5);
        loaded("idle", 0, 1, 1);
        assertThat(place(5, "")).isEqualTo("idle roomy a b busy");
        Collections.reverse(servers);
        assertThat(place(5, "")).isEqualTo("idle roomy a b busy");
        assertThat(place(3, "'storage':'memory'")).isEqualTo("idle a b");
    }

    @Test
    void tooFewServersOrAnotherClusterIsRefusedWithoutAReason() {
        online("n1");
        assertThat(place(2, "")).isEqualTo(REFUSED);
        assertThat(place(1, "'placement':{'cluster':'Z','tags':['x']}")).isEqualTo(REFUSED);
        assertThat(place(1, "'placement':{'cluster':'C'}")).isEqualTo("n1");
    }

    @Test
    void aServerNeedsEveryTagInAnyCaseAndARefusalNamesTheFirstThatEachLacks() {
        online("n1", "ssd", "EU");
        online("n2", "ssd");
        online("n3");
        assertThat(place(1, "'placement':{'tags':['SSD','eu']}")).isEqualTo("n1");
        assertThat(place(2, "'placement':{'tags':['ssd','eu']}"))
                .isEqualTo(REFUSED + ", tags not matched ['eu', 'ssd']");
        assertThat(place(1, "'placement':{'tags':['%s','y']}")).isEqualTo(REFUSED + ", tags not matched ['%s']");
    }

    @Test
    void anOfflineServerIsChosenLastAndOnlyIntoAMinority() {
        offline("n1", "first");
        loaded("n2", 5, 1, 1);
        loaded("n3", 5, 1, 1);
        assertThat(place(2, "")).isEqualTo("n2 n3");
        assertThat(place(3, "")).isEqualTo("n2 n3 n1");
        assertThat(place(4, "")).isEqualTo(REFUSED);
        assertThat(place(1, "'placement':{'tags':['first']}"))
                .isEqualTo(REFUSED + ", peer offline, tags not matched ['first']");
        offline("n4");
        assertThat(place(4, "")).isEqualTo(REFUSED + ", peer offline");
    }

    @Test
    void maxBytesMustFitTheFreeSpaceOfItsKind() {
        loaded("disk", 0, 100, 0);
        loaded("ram", 0, 0, 100);
        assertThat(place(1, "'max_bytes':100")).isEqualTo("disk");
        assertThat(place(1, "'max_bytes':100,'storage':'memory'")).isEqualTo("ram");
        assertThat(place(1, "'max_bytes':101")).isEqualTo(REFUSED + ", insufficient storage");
        assertThat(place(2, "'max_bytes':-1")).isEqualTo("disk ram");
    }

    @Test
    void eachReplicaIsInAnotherZoneUnlessTheStreamAsksForOneZone() {
        uniqueTag = "AZ:";
        online("n1", "az:a");
        online("n2", "az:A");
        online("n3", "az:b");
        online("n4");
        assertThat(place(2, "")).isEqualTo("n1 n3");
        assertThat(place(3, "")).isEqualTo(REFUSED + ", server tag not unique");
        assertThat(place(2, "'placement':{'tags':['az:a']}")).isEqualTo("n1 n2");
    }

    @Test
    void aServerAtItsLimitOfReplicatedStreamsStillTakesUnreplicatedOnes() {
        limitedToTwoReplicated("n1", 2, "first");
        limitedToTwoReplicated("n2", 1);
        online("n3");
        assertThat(place(2, "")).isEqualTo("n3 n2");
        assertThat(place(3, "")).isEqualTo(REFUSED + ", miscellaneous issue");
        assertThat(place(1, "'placement':{'tags':['first']}")).isEqualTo("n1");
    }

    @Test
    void aRefusalListsEveryReasonInAFixedOrder() {
        uniqueTag = "az:";
        online("n1");
        limitedToTwoReplicated("n2", 2, "x", "az:a");
        online("n3", "x");
        loaded("n4", 0, 0, 0, "x", "az:b");
        online("n5", "x", "az:c", "!jetstream");
        online("n6", "x", "az:d");
        offline("n7", "x", "az:e");
        assertThat(place(2, "'max_bytes':1,'placement':{'tags':['x']}"))
                .isEqualTo(REFUSED + ", peer offline, exclude tag set, insufficient storage, server tag not unique,"
                        + " miscellaneous issue, tags not matched ['x']");
    }

    @Test
    void holdersStayInTheirOrderThoughFullOrOffline() {
        online("n1");
        offline("n2");
        loaded("n3", 9, 0, 0, "!jetstream");
        online("n4");
        holders = List.of("n3", "gone", "n2");
        assertThat(place(3, "'max_bytes':50")).isEqualTo("n3 n2 n1");
        assertThat(place(1, "'max_bytes':50")).isEqualTo("n3");
    }

    @Test
    void aHolderLeavesWhenItsTagsNoLongerFit() {
        uniqueTag = "az:";
        online("n1", "az:a", "ssd");
        online("n2", "az:a", "ssd");
        online("n3", "az:b");
        online("n4", "az:b", "ssd");
        holders = List.of("n2", "n1", "n3");
        assertThat(place(2, "'placement':{'tags':['ssd']}")).isEqualTo("n2 n4");
    }

    @Test
    void avoidedAndEvacuatingServersAreLeftEvenIfTheyHoldTheStream() {
        online("n1");
        servers.add(new Server("n2", List.of(), true, true, 100, 100, 0, 0, 0, false));
        online("n3");
        online("n4");
        holders = List.of("n1", "n2", "n4");
        avoided = Set.of("n1");
        assertThat(place(2, "")).isEqualTo("n4 n3");
        assertThat(place(3, "")).isEqualTo(REFUSED);
    }
}
