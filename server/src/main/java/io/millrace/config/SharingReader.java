package io.millrace.config;

import io.millrace.config.Export.Kind;
import io.millrace.config.Export.Latency;
import io.millrace.config.Export.ResponseType;
import io.millrace.config.Node.Block;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The rules of exports and imports, and those that hold between accounts. */
final class SharingReader {
    private final List<Setting> namedAccounts = new ArrayList<>();
    private final Map<ImportCycles.Edge, Position> imports = new LinkedHashMap<>();

    List<Export> exports(Settings account) {
        return itemsOf(account.get(Key.EXPORTS)).stream()
                .map(item -> export(account.nested(Section.EXPORT, item), item))
                .toList();
    }

    List<Import> imports(Settings account, String importer) {
        List<Import> all = new ArrayList<>();
        Set<List<Object>> seen = new HashSet<>();
        for (Setting item : itemsOf(account.get(Key.IMPORTS))) {
            Settings given = account.nested(Section.IMPORT, item);
            Setting source = streamOrService(given, Key.IMPORT_STREAM, Key.IMPORT_SERVICE, item);
            Import wanted = importOf(account, given, source);
            String subject = wanted.kind() == Kind.STREAM ? wanted.subject() : wanted.localSubject();
            if (!seen.add(List.of(wanted.kind(), wanted.account(), subject))) {
                throw refusal(source.position(), wanted, "import already exists");
            }
            imports.put(new ImportCycles.Edge(importer, wanted), source.position());
            all.add(wanted);
        }
        return List.copyOf(all);
    }

    /** Once all accounts have been read. */
    void check(Map<String, AccountOptions> accounts) {
        for (Setting name : namedAccounts) {
            if (!accounts.containsKey(name.text())) {
                throw name.position().error("\"" + name.text() + "\" account not defined");
            }
        }
        ImportCycles cycles = new ImportCycles(accounts);
        imports.forEach((edge, at) -> {
            AccountOptions exporter = accounts.get(edge.wanted().account());
            if (exporter == null || exporter.exportFor(edge.importer(), edge.wanted()) == null) {
                throw refusal(at, edge.wanted(), "import not authorized");
            } else if (cycles.leadsInACircle(edge)) {
                throw refusal(at, edge.wanted(), "import forms a cycle");
            }
        });
    }

    private Export export(Settings given, Setting item) {
        Setting subject = streamOrService(given, Key.EXPORT_STREAM, Key.EXPORT_SERVICE, item);
        Kind kind = given.get(Key.EXPORT_STREAM) != null ? Kind.STREAM : Kind.SERVICE;
        if (kind == Kind.STREAM) {
            refuseAny(
                    given, "a service", Key.RESPONSE_TYPE, Key.RESPONSE_THRESHOLD, Key.LATENCY, Key.EXPORT_ALLOW_TRACE);
        }
        String[] tokens = filter(subject).split("\\.", -1);
        Setting position = given.get(Key.ACCOUNT_TOKEN_POSITION);
        int tokenPosition = position == null ? 0 : (int) position.number(0, tokens.length);
        if (position != null && tokenPosition > 0 && !tokens[tokenPosition - 1].equals("*")) {
            throw position.mustBe("the place, counted from 1, of a * in the subject");
        }
        List<Setting> importers = itemsOf(given.get(Key.EXPORT_ACCOUNTS));
        namedAccounts.addAll(importers);
        ResponseType responses = responseType(given.get(Key.RESPONSE_TYPE));
        Setting latency = given.get(Key.LATENCY);
        if (latency != null && responses != ResponseType.SINGLETON) {
            throw latency.mustBe("given only for a service with a single response");
        }
        return new Export(
                kind,
                subject.text(),
                importers.isEmpty()
                        ? null
                        : importers.stream().map(Setting::text).collect(Collectors.toSet()),
                tokenPosition,
                responses,
                given.duration(Key.RESPONSE_THRESHOLD, Export.DEFAULT_RESPONSE_THRESHOLD),
                latency == null ? null : latency(given, latency, subject.text()),
                given.bool(Key.EXPORT_ALLOW_TRACE, false));
    }

    private static ResponseType responseType(@Nullable Setting given) {
        if (given == null) {
            return ResponseType.SINGLETON;
        }
        return switch (given.text().toLowerCase(Locale.ROOT)) {
            case "single", "singleton" -> ResponseType.SINGLETON;
            case "stream" -> ResponseType.STREAM;
            case "chunk", "chunked" -> ResponseType.CHUNKED;
            default -> throw given.mustBe("singleton, stream or chunked");
        };
    }

    private static Latency latency(Settings outer, Setting latency, String service) {
        Settings given = latency.node() instanceof Block ? outer.nested(Section.LATENCY, latency) : null;
        Setting subject = given == null ? latency : given.get(Key.LATENCY_SUBJECT);
        if (subject == null || !Subjects.isValidLiteral(subject.text()) || Subjects.matches(service, subject.text())) {
            throw latency.mustBe("given a subject without wildcards that is not the service's own");
        }
        Setting sampling = given == null ? null : given.get(Key.LATENCY_SAMPLING);
        if (sampling != null && sampling.text().strip().equalsIgnoreCase("headers")) {
            return new Latency(Latency.BY_HEADERS, subject.text());
        }
        return new Latency(sampling == null ? 100 : percent(sampling, 1), subject.text());
    }

    private Import importOf(Settings owner, Settings given, Setting source) {
        Kind kind = given.get(Key.IMPORT_STREAM) != null ? Kind.STREAM : Kind.SERVICE;
        Settings origin = given.nested(Section.IMPORTED, source);
        Setting account = origin.nonEmpty(Key.IMPORTED_ACCOUNT);
        Setting subject = origin.get(Key.IMPORTED_SUBJECT);
        if (account == null || subject == null) {
            throw source.mustBe("given an account and a subject");
        }
        namedAccounts.add(account);
        if (kind == Kind.SERVICE) {
            refuseAny(given, "a stream", Key.IMPORT_ALLOW_TRACE);
        }
        Import wanted = new Import(
                kind,
                account.text(),
                filter(subject),
                localSubject(owner, given, kind, subject.text()),
                given.bool(Key.SHARE, false),
                given.bool(Key.IMPORT_ALLOW_TRACE, false),
                false);
        try {
            wanted.toExporter();
        } catch (IllegalArgumentException invalid) {
            throw refusal(source.position(), wanted, "\"" + wanted.localSubject() + "\": " + invalid.getMessage());
        }
        return wanted;
    }

    private static String localSubject(Settings account, Settings given, Kind kind, String subject) {
        Setting prefix = given.nonEmpty(Key.PREFIX);
        String to = given.text(Key.TO);
        if (prefix != null && (kind == Kind.SERVICE || to != null)) {
            account.notice(prefix.position() + ": \"prefix\" has no effect on a service, or together with \"to\"");
        } else if (prefix != null) {
            String tokens = prefix.text().replaceFirst("\\.$", "");
            if (!Subjects.isValidLiteral(tokens)) {
                throw prefix.mustBe("a subject without wildcards");
            }
            return tokens + "." + subject;
        }
        return to == null ? subject : to;
    }

    /** With or without a percent sign. */
    static int percent(Setting given, int least) {
        return (int) given.part(given.text().replaceFirst("%$", "")).number(least, 100);
    }

    private static Setting streamOrService(Settings given, Key streamKey, Key serviceKey, Setting item) {
        Setting stream = given.get(streamKey);
        Setting service = given.get(serviceKey);
        Setting either = stream != null ? stream : service;
        if (either == null || (stream != null && service != null)) {
            throw item.mustBe("either a stream or a service");
        }
        return either;
    }

    private static void refuseAny(Settings given, String onlyFor, Key... keys) {
        for (Key key : keys) {
            Setting misplaced = given.get(key);
            if (misplaced != null) {
                throw misplaced.mustBe("given only for " + onlyFor);
            }
        }
    }

    private static String filter(Setting subject) {
        if (!Subjects.isValidFilter(subject.text())) {
            throw subject.mustBe("a subject");
        }
        return subject.text();
    }

    private static List<Setting> itemsOf(@Nullable Setting list) {
        return list == null ? List.of() : list.items();
    }

    private static ConfigException refusal(Position at, Import wanted, String problem) {
        String kind = wanted.kind().name().toLowerCase(Locale.ROOT);
        return at.error("cannot add " + kind + " import \"" + wanted.subject() + "\": " + problem);
    }
}
