package io.millrace.doctor;

import io.millrace.jetstream.model.Checkup;
import io.millrace.jetstream.model.Json;
import io.millrace.testing.WireClient;
import java.util.List;

/** The doctor's visits to a server, with no pause between its looks. */
final class Visits {
    static final String SUBJECT = "$JS.API." + Checkup.OPERATION;

    private Visits() {}

    static Checkup.Round look(WireClient client) {
        return Json.read(client.request(SUBJECT, "").payload(), Checkup.Round.class, true);
    }

    static Diagnosis examine(WireClient client) {
        return ServerDoctor.examine(() -> look(client), () -> {});
    }

    static List<String> lines(WireClient client) {
        return lines(examine(client));
    }

    /** Every store of a test is in a temporary folder, so that finding is left out. */
    static List<String> lines(Diagnosis diagnosis) {
        return diagnosis.findings().stream()
                .filter(finding -> !finding.check().equals("temporary_store"))
                .map(finding -> finding.severity() + " " + finding.check() + " " + finding.problem())
                .toList();
    }
}
