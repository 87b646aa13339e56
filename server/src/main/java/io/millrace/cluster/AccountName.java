package io.millrace.cluster;

import io.millrace.jetstream.model.StreamName;

/** The account that a call is about. A release that knows no accounts names none. */
record AccountName(String account) {
    AccountName {
        account = StreamName.accountOrGlobal(account);
    }
}
