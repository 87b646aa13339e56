package io.millrace.doctor;

import static io.millrace.doctor.Words.stream;
import static io.millrace.jetstream.model.BucketTrouble.nameOf;

import io.millrace.io.BucketException.Fault;
import io.millrace.jetstream.model.BucketTrouble;
import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.ObjectStoreStatus;
import io.millrace.jetstream.model.StreamName;
import io.millrace.jetstream.model.TierStatus;
import io.millrace.store.tier.BucketOperation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What is wrong with the object store, and with streams' objects in it. */
final class ObjectStoreChecks {
    private static final String CHECK = "object_store_";

    private ObjectStoreChecks() {}

    static List<Finding> of(Checkup.Round round) {
        List<Finding> findings = new ArrayList<>();
        for (Checkup server : round.servers()) {
            String who = "Server " + server.server();
            if (server.objectStore() != null) {
                findings.addAll(ofBucket(who, server.objectStore().troubles()));
            }
            server.tiered().forEach(each -> findings.addAll(ofStream(who, each.stream(), each.tier())));
        }
        Map<String, List<String>> serversByPlace = round.servers().stream()
                .filter(server -> server.machine() != null)
                .collect(Collectors.groupingBy(
                        ObjectStoreChecks::placeOf,
                        LinkedHashMap::new,
                        Collectors.mapping(Checkup::server, Collectors.toList())));
        if (serversByPlace.size() > 1) {
            findings.add(mismatch(serversByPlace));
        }
        return findings;
    }

    private static String placeOf(Checkup server) {
        ObjectStoreStatus status = server.objectStore();
        return status == null ? "none" : status.place();
    }

    private static Finding mismatch(Map<String, List<String>> serversByPlace) {
        return Finding.warning(
                CHECK + "mismatch",
                "The servers name different object stores, so one may not find what another has uploaded: "
                        + serversByPlace.entrySet().stream()
                                .map(each -> each.getKey() + " on " + String.join(", ", each.getValue()))
                                .collect(Collectors.joining("; "))
                        + ".",
                "Give every server the same object_store block.");
    }

    /** One finding for each fault, but for denials, since each operation needs a permission of its own. */
    static List<Finding> ofBucket(String who, List<BucketTrouble> troubles) {
        return troubles.stream()
                .collect(Collectors.groupingBy(
                        trouble -> trouble.fault() + (trouble.is(Fault.DENIED) ? trouble.operation() : ""),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values()
                .stream()
                .map(alike -> ofFault(who, alike))
                .toList();
    }

    private static Finding ofFault(String who, List<BucketTrouble> alike) {
        BucketTrouble oldest = alike.get(0);
        List<BucketOperation> failing = Arrays.stream(BucketOperation.values())
                .filter(operation ->
                        alike.stream().anyMatch(each -> each.operation().equals(nameOf(operation))))
                .toList();
        boolean stopsReaders = failing.contains(BucketOperation.GET)
                || (failing.contains(BucketOperation.CHECK) && oldest.is(Fault.REFUSED));
        String problem = who + " has trouble with the object store's "
                + failing.stream().map(operation -> operation.plural).collect(Collectors.joining(", "))
                + "; " + oldest.describe() + ".";
        String fix = fixOf(oldest) + " Requests are tried again without a restart."
                + failing.stream()
                        .filter(operation -> operation != BucketOperation.LIST || failing.size() == 1)
                        .map(operation -> " " + operation.consequence + ".")
                        .collect(Collectors.joining());
        return stopsReaders
                ? Finding.error(CHECK + oldest.fault(), problem, fix)
                : Finding.warning(CHECK + oldest.fault(), problem, fix);
    }

    private static String fixOf(BucketTrouble trouble) {
        if (trouble.is(Fault.OUTAGE)) {
            return "Check the service, the network and object_store's endpoint.";
        } else if (trouble.is(Fault.THROTTLED)) {
            return "If it lasts, have the service's request limit raised.";
        } else if (trouble.is(Fault.DENIED)) {
            return "Give the server valid credentials with the permission that is needed.";
        } else if (trouble.is(Fault.MISSING_BUCKET)) {
            return "Create the bucket, or correct object_store's bucket and endpoint.";
        } else if (trouble.is(Fault.REFUSED)) {
            return "Check object_store against the bucket's settings.";
        }
        return "Check the service and any proxy before it: what was just uploaded does not read back.";
    }

    static List<Finding> ofStream(String who, StreamName name, TierStatus tier) {
        return tier.troubles().stream()
                .map(trouble -> trouble.is(Fault.NOT_CONFIGURED)
                        ? notConfigured(who, name, tier)
                        : Finding.error(
                                CHECK + trouble.fault(),
                                "The " + stream(name) + " has lost messages to a " + trouble.describe() + ".",
                                "Keep lifecycle rules and other programs away from the prefix, and check the service."
                                        + " Publish the messages again."))
                .toList();
    }

    /** A stopped replica cannot call an object lost, but what it has seen is worth a look. */
    static List<Finding> ofUnchecked(StreamName name, BucketTrouble reason) {
        return reason.is(Fault.MISSING_OBJECT) || reason.is(Fault.DAMAGED_OBJECT)
                ? List.of(Finding.warning(
                        CHECK + reason.fault(),
                        "This copy of " + stream(name) + " needs a " + reason.describe() + ".",
                        "If the cluster has not gone on without this server, put the object back before it is read."))
                : List.of();
    }

    private static Finding notConfigured(String who, StreamName name, TierStatus tier) {
        String check = CHECK + nameOf(Fault.NOT_CONFIGURED);
        return tier.objects() > 0
                ? Finding.error(
                        check,
                        who + " has no object_store, and cannot read the " + Words.count(tier.objects(), "object")
                                + " with older messages of " + stream(name) + ".",
                        "Put the object_store block back into the jetstream block, and restart. Nothing is lost.")
                : Finding.warning(
                        check,
                        who + " has no object_store, so all of " + stream(name) + " stays on the disk.",
                        "Add an object_store block and restart, or remove millrace.local_bytes and millrace.local_age"
                                + " from the stream's metadata.");
    }
}
