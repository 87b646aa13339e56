package io.millrace.jetstream.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;

/** What streams and consumers alike demand of their names, descriptions and metadata. */
final class ConfigText {
    static final int MAX_NAME_BYTES = 255;
    static final int MAX_DESCRIPTION_BYTES = 4096;
    static final int MAX_METADATA_BYTES = 128 * 1024;
    static final String NAME_RULE = "can not contain '.', '*', '>', '\\', '/'";

    private ConfigText() {}

    static boolean isValidName(String name) {
        for (int i = 0; i < name.length(); i++) {
            if (" \t\r\n\f\0.*>\\/".indexOf(name.charAt(i)) >= 0) {
                return false;
            }
        }
        return !name.isEmpty();
    }

    static boolean hasPathSeparator(String name) {
        return name.contains("/") || name.contains("\\");
    }

    static int bytes(String text) {
        return text.getBytes(UTF_8).length;
    }

    static boolean isTooLarge(Map<String, String> metadata) {
        return ApiLevel.withoutServer(metadata).entrySet().stream()
                        .mapToLong(entry -> (long) bytes(entry.getKey()) + bytes(entry.getValue()))
                        .sum()
                > MAX_METADATA_BYTES;
    }
}
