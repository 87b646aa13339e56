package io.millrace.config;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How the executable logs. An embedded server logs through the application's own SLF4J binding instead.
 *
 * @param file null for standard error
 * @param sizeLimit bytes after which the file is rotated; 0 means never
 * @param maxFiles files kept, the current one included; 0 means all
 */
public record LogOptions(
        boolean debug,
        boolean trace,
        boolean time,
        boolean utc,
        @Nullable Path file,
        long sizeLimit,
        int maxFiles) {}
