package io.millrace.config;

import java.util.List;

/**
 * The account for operating the servers. It exists even if the config does not mention it.
 *
 * @param users who may join it
 */
public record SystemAccount(String name, List<Credentials> users) {
    public static final SystemAccount DEFAULT = new SystemAccount("$SYS", List.of());
}
