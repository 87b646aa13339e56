package io.millrace.config;

/**
 * The HTTP monitoring listener.
 *
 * @param port 0 picks a free one
 * @param basePath empty, or a path with a leading slash and no trailing one
 * @param https with the client port's certificate
 */
public record MonitorOptions(String host, int port, String basePath, boolean https) {}
