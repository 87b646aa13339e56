package io.millrace.redrive;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.client.MessageReader;
import io.millrace.jetstream.model.ApiException;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.Json;
import io.millrace.jetstream.model.StreamConfig;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.jetstream.model.Timestamp;
import io.nats.client.impl.Headers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a run has begun and not finished, kept on the server for the run that follows an interruption. It is the one
 * message of a stream, which exists only while there is something to tell. It is also a lease: each write expects the
 * one before it, and no run takes over from another that has written lately. Until it is taken, nothing is written.
 */
final class Journal {
    static final Duration LEASE = Duration.ofSeconds(3);

    private static final String DESCRIPTION = "The journal of millrace redrive";
    private static final long MAX_BYTES = 1 << 20;

    final List<Attempt> attempts = new ArrayList<>();

    /** Letters whose copies are stored, and which have yet to be deleted. */
    final Set<Long> copied = new TreeSet<>();

    /** Letters whose copies may have been stored and removed again. */
    final Set<Long> doubtful = new TreeSet<>();

    private final Api api;
    private final StreamInfo letters;
    private final String name;
    private final String subject;
    private boolean held;
    private String lastId = "";
    private long writtenNanos;

    /** @param created of the dead-letter stream, whose sequences the rest refers to */
    private record Entry(
            String id,
            boolean held,
            @Nullable Timestamp created,
            List<Attempt> attempts,
            List<Long> copied,
            List<Long> doubtful) {}

    Journal(Api api, StreamInfo letters) {
        this.api = api;
        this.letters = letters;
        this.name = "REDRIVE_" + letters.config().name();
        this.subject = "_MILLRACE.REDRIVE." + letters.config().name();
    }

    /** Reads it, and returns whether another run is at work. */
    boolean load() {
        lastId = "";
        attempts.clear();
        copied.clear();
        doubtful.clear();
        StreamInfo info = api.findStream(name);
        if (info == null) {
            return false;
        }
        if (!info.config().description().equals(DESCRIPTION)) {
            throw new ClientException("the stream " + name + " is something else");
        }
        Entry entry = lastEntry();
        if (entry == null) {
            return false;
        }
        lastId = entry.id;
        if (entry.created != null
                && entry.created.epochNanos() == letters.created().epochNanos()) {
            attempts.addAll(entry.attempts);
            copied.addAll(entry.copied);
            doubtful.addAll(entry.doubtful);
        }
        // The second look is at the time of this entry, or of a later one.
        StreamInfo now = entry.held ? api.findStream(name) : null;
        return entry.held
                && (now == null || now.ts().nanosAfter(now.state().lastTs().epochNanos()) < LEASE.toNanos());
    }

    private @Nullable Entry lastEntry() {
        try {
            MessageReader.Got got = api.ask("STREAM.MSG.GET." + name, Map.of("last_by_subj", subject))
                    .readUnless(ErrorCode.NO_MESSAGE_FOUND, MessageReader.Got.class);
            byte[] json = got == null ? null : got.message().data();
            return json == null ? null : Json.read(json, Entry.class, false);
        } catch (ApiException e) {
            throw new ClientException("the message in " + name + " is unreadable: " + e.getMessage());
        } catch (ClientException e) {
            if (e.is(ErrorCode.STREAM_NOT_FOUND)) {
                return null;
            }
            throw e;
        }
    }

    /** False if another run has it. */
    boolean take() {
        if (load()) {
            return false;
        }
        if (lastId.isEmpty()) {
            api.ask("STREAM.CREATE." + name, config()).await();
        }
        try {
            write(true);
        } catch (ClientException e) {
            if (isOvertaken(e)) {
                return false;
            }
            throw e;
        }
        held = true;
        return true;
    }

    private StreamConfig config() {
        return StreamConfig.EMPTY.with(draft -> {
            draft.name = name;
            draft.description = DESCRIPTION;
            draft.subjects = List.of(subject);
            draft.maxMsgs = 1;
            draft.maxBytes = MAX_BYTES;
            draft.storage = letters.config().storage();
            draft.numReplicas = letters.config().numReplicas();
        });
    }

    /** Makes sure that no other run starts within the next while. */
    void renew() {
        if (System.nanoTime() - writtenNanos > LEASE.toNanos() / 3) {
            save();
        }
    }

    void save() {
        if (!held) {
            return;
        }
        try {
            write(true);
        } catch (ClientException e) {
            held = false;
            throw isOvertaken(e) ? new ClientException("this run stalled, and another has taken over") : e;
        }
    }

    private boolean isOvertaken(ClientException failure) {
        return failure.is(ErrorCode.STREAM_WRONG_LAST_MSG_ID)
                || failure.is(ErrorCode.STREAM_WRONG_LAST_SEQUENCE)
                || failure.is(ErrorCode.STREAM_WRONG_LAST_SEQUENCE_CONSTANT)
                || api.findStream(name) == null;
    }

    private void write(boolean holding) {
        attempts.removeIf(attempt -> attempt.letters().isEmpty());
        String id = UUID.randomUUID().toString();
        Headers headers = new Headers().put(Letter.MSG_ID, id);
        if (lastId.isEmpty()) {
            headers.put("Nats-Expected-Last-Sequence", "0");
        } else {
            headers.put("Nats-Expected-Last-Msg-Id", lastId);
        }
        Entry entry = new Entry(id, holding, letters.created(), attempts, List.copyOf(copied), List.copyOf(doubtful));
        writtenNanos = System.nanoTime();
        api.send(subject, headers, Json.write(entry)).await();
        lastId = id;
    }

    Set<Long> unsettled() {
        Set<Long> all = new TreeSet<>(copied);
        all.addAll(doubtful);
        attempts.forEach(attempt -> all.addAll(attempt.letters()));
        return all;
    }

    void forget(long letter) {
        copied.remove(letter);
        doubtful.remove(letter);
        attempts.forEach(attempt -> attempt.letters().remove(letter));
    }

    void confirm(long letter) {
        forget(letter);
        copied.add(letter);
    }

    /** Lets the next run start at once. */
    void release() {
        if (held && unsettled().isEmpty()) {
            save();
            api.ask("STREAM.DELETE." + name).await();
        } else if (held) {
            write(false);
        }
        held = false;
    }
}
