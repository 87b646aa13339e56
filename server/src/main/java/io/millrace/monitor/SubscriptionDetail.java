package io.millrace.monitor;

import io.millrace.jetstream.model.OmitEmpty;
import io.millrace.net.ClientReport;

/** A client's subscription, as {@link Connz} and {@link Subsz} list it. */
record SubscriptionDetail(
        @OmitEmpty String account,
        String subject,
        @OmitEmpty String qgroup,
        String sid,
        long msgs,
        @OmitEmpty long max,
        long cid) {
    static SubscriptionDetail of(String account, ClientReport client, ClientReport.Subscribed each) {
        return new SubscriptionDetail(
                account,
                each.subject(),
                each.queue(),
                each.sid(),
                each.messages(),
                each.limit(),
                client.identity().id());
    }
}
