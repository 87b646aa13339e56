package io.millrace.cli;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.config.Spelling;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.NearestSubject;
import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.jetstream.model.TransformConfig;
import io.millrace.subject.SubjectTransform;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where the messages of a subject go, as the server's lists tell it.
 *
 * @param streams that capture it; several only if it has a wildcard
 * @param similarStream a stream whose name is nearly the subject, if none captures that
 */
record SubjectReport(
        String subject,
        List<Capture> streams,
        @OmitEmpty @Nullable Nearest nearest,
        @OmitEmpty String similarStream) {
    /** Few enough that their replies never make this a slow client. */
    static final int CALLS_AT_ONCE = 16;

    /** @param consumers whose filters take it, or null if the server would not list them */
    record Capture(
            String name,
            String capturedBy,
            @OmitEmpty String storedAs,
            @Nullable List<String> consumers) {}

    record Nearest(String stream, String subject) {}

    /** As much of a page of streams or of consumers as is needed. */
    private record Page(long total, long limit, List<Entry> streams, List<Entry> consumers) {}

    private record Entry(String name, Config config) {}

    private record Config(
            String name,
            List<String> subjects,
            @Nullable TransformConfig subjectTransform,
            String filterSubject,
            List<String> filterSubjects) {
        boolean takes(String subject) {
            List<String> filters = filterSubject.isEmpty() ? filterSubjects : List.of(filterSubject);
            return filters.isEmpty() || filters.stream().anyMatch(filter -> Subjects.overlaps(filter, subject));
        }
    }

    static SubjectReport of(Api api, String subject) {
        SubjectReport captured = ofCaptures(api, subject);
        if (!captured.streams.isEmpty()) {
            return captured;
        }
        Map<String, String> streamBySubject = new LinkedHashMap<>();
        Map<String, String> byLowerCase = new LinkedHashMap<>();
        for (Entry stream : list(api, "STREAM.LIST", Map.of())) {
            stream.config.subjects.forEach(each -> streamBySubject.put(each, stream.config.name));
            byLowerCase.put(stream.config.name.toLowerCase(Locale.ROOT), stream.config.name);
        }
        String nearest = NearestSubject.among(streamBySubject.keySet(), subject);
        String similar =
                subject.contains(".") ? null : Spelling.nearest(subject.toLowerCase(Locale.ROOT), byLowerCase.keySet());
        return new SubjectReport(
                subject,
                List.of(),
                nearest == null ? null : new Nearest(streamBySubject.getOrDefault(nearest, ""), nearest),
                similar == null ? "" : byLowerCase.getOrDefault(similar, ""));
    }

    /** Without looking for what comes near. */
    static SubjectReport ofCaptures(Api api, String subject) {
        List<Capture> captures = new ArrayList<>();
        for (Entry entry : list(api, "STREAM.LIST", Map.of("subject", subject))) {
            Config stream = entry.config;
            String stored = storedAs(stream, subject);
            stream.subjects.stream()
                    .filter(own -> Subjects.overlaps(own, subject))
                    .findFirst()
                    .ifPresent(own -> captures.add(new Capture(
                            stream.name, own, stored.equals(subject) ? "" : stored, takers(api, stream.name, stored))));
        }
        return new SubjectReport(subject, captures, null, "");
    }

    private static String storedAs(Config stream, String subject) {
        TransformConfig transform = stream.subjectTransform;
        if (transform == null || transform.dest().isEmpty() || Subjects.hasWildcard(subject)) {
            return subject;
        }
        ByteSink stored = new ByteSink(64);
        return SubjectTransform.of(transform.src().isEmpty() ? ">" : transform.src(), transform.dest())
                        .apply(Slice.of(subject), stored)
                ? stored.viewIn(new Slice()).toString()
                : subject;
    }

    private static @Nullable List<String> takers(Api api, String stream, String subject) {
        try {
            return list(api, "CONSUMER.LIST." + stream, Map.of()).stream()
                    .filter(consumer -> consumer.config.takes(subject))
                    .map(Entry::name)
                    .toList();
        } catch (ClientException refused) {
            // Which stream captures it is worth saying even so, as when that stream has no leader.
            return null;
        }
    }

    private static List<Entry> list(Api api, String operation, Map<String, String> query) {
        Page first = api.ask(operation, query).read(Page.class);
        List<Page> pages = new ArrayList<>(List.of(first));
        for (long offset = first.limit; first.limit > 0 && offset < first.total; ) {
            List<Api.Call> calls = new ArrayList<>();
            for (; offset < first.total && calls.size() < CALLS_AT_ONCE; offset += first.limit) {
                Map<String, Object> body = new HashMap<>(query);
                body.put("offset", offset);
                calls.add(api.ask(operation, body));
            }
            calls.forEach(call -> pages.add(call.read(Page.class)));
        }
        List<Entry> entries = new ArrayList<>();
        for (Page page : pages) {
            entries.addAll(page.streams);
            entries.addAll(page.consumers);
        }
        return entries;
    }
}
