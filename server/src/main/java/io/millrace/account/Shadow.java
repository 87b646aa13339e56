package io.millrace.account;

import io.millrace.config.Export;
import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import io.millrace.protocol.Message;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Hands what matches in an exporting account to a subscription of the importing one. Used on the receiver's shard. */
final class Shadow {
    private final Subscription original;
    private final StreamImports.Feed feed;
    private @Nullable Passage passage;

    Shadow(Subscription original, StreamImports.Feed feed) {
        this.original = original;
        this.feed = feed;
    }

    boolean offer(Slice to, Message message, long stamp) {
        if (passage == null) {
            passage = findPassage();
        }
        Message imported = passage.load(message);
        imported.routesCrossed(message.routesCrossed());
        if (!message.headers().isEmpty()) {
            passage.screenHeaders(feed.allowsTrace);
        }
        Slice address = passage.address(feed.toImporter, to, message);
        if (original.isStream()) {
            // The exporter must choose neither what the stream stores it under, nor where in this account it answers.
            address = imported.subject().wrap(address);
            imported.reply().clear();
        }
        // Under another name it is another message, to a receiver that would send a message only once.
        return original.offer(address, imported, stamp ^ ((long) feed.hashCode() << 32));
    }

    /** Clients can share one. A part of the server cannot, since it may publish while it is shown a message. */
    private Passage findPassage() {
        if (!original.receiver().isClient()) {
            return new Passage();
        }
        int shard = original.receiver().shard().index();
        Passage shared = Objects.requireNonNullElseGet(feed.passagesToClients[shard], Passage::new);
        feed.passagesToClients[shard] = shared;
        return shared;
    }

    /** Any thread may ask. */
    Router.Hop hop(Slice subject) {
        return new Router.Hop(
                Export.Kind.STREAM,
                original.account().name(),
                subject.toString(),
                feed.toImporter.apply(subject, new ByteSink(64), new Slice()).toString(),
                feed.allowsTrace ? List.of(new Router.Reached(original, false, null)) : null,
                true);
    }
}
