package io.millrace.jetstream.model;

import io.millrace.config.AccountOptions;

/** Tells a stream from those of every account. An empty account, as in what earlier formats wrote, is {@code $G}. */
public record StreamName(String account, String name) implements Comparable<StreamName> {
    /** No stream's own name has it. */
    public static final char SEPARATOR = '/';

    public StreamName {
        account = accountOrGlobal(account);
    }

    public static String accountOrGlobal(String account) {
        return account.isEmpty() ? AccountOptions.GLOBAL : account;
    }

    public static StreamName global(String name) {
        return new StreamName(AccountOptions.GLOBAL, name);
    }

    /** Reads what {@link #toString} wrote. It is never for a client's text, which could name any account. */
    public static StreamName parse(String stored) {
        int at = stored.lastIndexOf(SEPARATOR);
        return new StreamName(stored.substring(0, Math.max(0, at)), stored.substring(at + 1));
    }

    public boolean isGlobal() {
        return account.equals(AccountOptions.GLOBAL);
    }

    @Override
    public int compareTo(StreamName other) {
        int byAccount = account.compareTo(other.account);
        return byAccount != 0 ? byAccount : name.compareTo(other.name);
    }

    /** As the store and the log have it. */
    @Override
    public String toString() {
        return isGlobal() ? name : account + SEPARATOR + name;
    }
}
