package io.millrace.cluster.route;

import io.millrace.io.Shard;
import io.millrace.protocol.Message;
import java.util.concurrent.atomic.LongAdder;

/** Counts the messages that cross a connection one way, and adds them to the server's totals in batches. For one shard. */
public final class Tally {
    private final LongAdder allMessages;
    private final LongAdder allBytes;
    private final Shard shard;
    private long messages;
    private long bytes;
    private long publishedMessages;
    private long publishedBytes;
    private long lastEpochNanos;

    public Tally(LongAdder allMessages, LongAdder allBytes, Shard shard) {
        this.allMessages = allMessages;
        this.allBytes = allBytes;
        this.shard = shard;
    }

    public void count(Message message) {
        messages++;
        bytes += message.size();
    }

    public void publish() {
        if (messages > publishedMessages) {
            allMessages.add(messages - publishedMessages);
            allBytes.add(bytes - publishedBytes);
            publishedMessages = messages;
            publishedBytes = bytes;
            lastEpochNanos = shard.now();
        }
    }

    public long messages() {
        return messages;
    }

    public long bytes() {
        return bytes;
    }

    /** 0 before the first message. */
    public long lastEpochNanos() {
        return lastEpochNanos;
    }
}
