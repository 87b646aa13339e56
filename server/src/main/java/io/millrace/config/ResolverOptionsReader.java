package io.millrace.config;

import io.millrace.config.Node.Block;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The rules of the resolver setting. */
final class ResolverOptionsReader {
    private static final Pattern URL = Pattern.compile("(?i)URL\\(\\s*\"?(https?://[^\\s\"?#]+?)/?\"?\\s*\\)");
    private static final String FORMS = "MEMORY, URL(http://host/path/), or a block with a type and a dir";
    private static final long DEFAULT_CACHE_LIMIT = 1000;

    private ResolverOptionsReader() {}

    static ResolverOptions read(Settings settings, Setting resolver) {
        if (resolver.node() instanceof Block) {
            return block(settings.nested(Section.RESOLVER, resolver), resolver);
        } else if (isMemory(resolver.text())) {
            return new ResolverOptions.Memory();
        }
        Matcher url = URL.matcher(resolver.text());
        if (!url.matches()) {
            throw resolver.mustBe(FORMS);
        }
        try {
            return new ResolverOptions.Url(new URI(url.group(1) + "/"));
        } catch (URISyntaxException e) {
            throw resolver.mustBe(FORMS);
        }
    }

    private static boolean isMemory(String type) {
        return type.equalsIgnoreCase("mem") || type.equalsIgnoreCase("memory");
    }

    private static ResolverOptions block(Settings given, Setting block) {
        String type =
                Objects.requireNonNullElse(given.text(Key.RESOLVER_TYPE), "").toLowerCase(Locale.ROOT);
        Path folder = given.path(Key.RESOLVER_DIR);
        if (isMemory(type)) {
            return new ResolverOptions.Memory();
        } else if (folder == null || !List.of("full", "cache").contains(type)) {
            throw block.mustBe("a block with a type, full or cache, and a dir");
        }
        boolean isFull = type.equals("full");
        Setting misplaced = given.get(isFull ? Key.RESOLVER_TTL : Key.RESOLVER_INTERVAL);
        if (misplaced != null) {
            throw misplaced.mustBe("left out for a resolver of type " + type);
        }
        boolean allowDelete = given.bool(Key.RESOLVER_ALLOW_DELETE, !isFull);
        boolean hardDelete = given.bool(Key.RESOLVER_HARD_DELETE, !isFull);
        if (isFull && hardDelete && !allowDelete) {
            throw given.conflict(Key.RESOLVER_HARD_DELETE, Key.RESOLVER_ALLOW_DELETE, "hard_delete needs allow_delete");
        }
        return new ResolverOptions.Folder(
                isFull,
                folder,
                allowDelete,
                hardDelete,
                given.positive(Key.RESOLVER_LIMIT, isFull ? Long.MAX_VALUE : DEFAULT_CACHE_LIMIT, Long.MAX_VALUE),
                isFull
                        ? given.duration(Key.RESOLVER_INTERVAL, Duration.ofMinutes(1))
                        : given.duration(Key.RESOLVER_TTL, Duration.ofMinutes(2)),
                given.duration(Key.RESOLVER_TIMEOUT, ResolverOptions.DEFAULT_TIMEOUT));
    }
}
