package io.millrace.cluster.route;

import java.util.Set;

/**
 * Where the configured routes have led since the start.
 *
 * @param configured how many distinct URLs there are
 * @param self how many of them led to this server, and to no other
 * @param unanswered how many of them have led to no server yet
 * @param servers the names of the other servers that they led to; a URL may lead to several, and several to one
 */
public record SeedState(int configured, int self, int unanswered, Set<String> servers) {}
