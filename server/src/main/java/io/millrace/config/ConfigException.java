package io.millrace.config;

/** A setting that cannot be used. The message says where and why, and never repeats a value, which may be secret. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public ConfigException(String message) {
        super(message);
    }
}
