package io.millrace.redrive;

import io.millrace.client.Api;
import io.millrace.client.ClientException;
import io.millrace.io.Slice;
import io.millrace.jetstream.model.ApiError;
import io.millrace.jetstream.model.ErrorCode;
import io.millrace.jetstream.model.PubAck;
import io.millrace.jetstream.model.StreamInfo;
import io.millrace.subject.Subjects;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes batches of letters back: notes the attempt, sends the copies, notes their acks, and deletes the letters. */
final class Courier {
    private static final int MAX_SUBJECT_BYTES = 4000;
    private static final Set<String> ABSENT = Set.of("no message found", "stream store EOF");

    private final Api api;
    private final StreamInfo deadLetters;
    private final String name;
    private final Redriver.Manner manner;
    private final Journal journal;
    private final Tally tally;
    private final Consumer<String> report;
    private final Map<String, Origin> origins = new HashMap<>();

    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Copy(Letter letter, String address, byte[] headers, Attempt attempt) {}

    Courier(
            Api api,
            StreamInfo deadLetters,
            Redriver.Manner manner,
            Journal journal,
            Tally tally,
            Consumer<String> report) {
        this.api = api;
        this.deadLetters = deadLetters;
        this.name = deadLetters.config().name();
        this.manner = manner;
        this.journal = journal;
        this.tally = tally;
        this.report = report;
    }

    void carry(List<Letter> batch) {
        do {
            lookAtOrigins(batch);
        } while (searchedForEarlierCopies(batch));
        Map<String, Attempt> attempts = new HashMap<>();
        List<Copy> copies = new ArrayList<>();
        for (Letter letter : batch) {
            if (journal.copied.contains(letter.sequence())) {
                tally.copiedEarlier++;
                foretell(letter, "already sent");
            } else {
                prepare(letter, attempts, copies);
            }
        }
        if (manner.dryRun()) {
            return;
        }
        if (!copies.isEmpty()) {
            journal.attempts.addAll(attempts.values());
            journal.save();
            send(copies);
            journal.save();
        }
        delete(batch.stream()
                .map(Letter::sequence)
                .filter(journal.copied::contains)
                .toList());
    }

    private void lookAtOrigins(List<Letter> batch) {
        Map<String, Api.Call> asked = new HashMap<>();
        for (Letter letter : batch) {
            if (Redriver.isStreamName(letter.origin())) {
                asked.computeIfAbsent(letter.origin(), origin -> api.ask("STREAM.INFO." + origin));
            }
        }
        asked.forEach((origin, call) -> {
            StreamInfo info = call.readUnless(ErrorCode.STREAM_NOT_FOUND, StreamInfo.class);
            if (info == null) {
                origins.remove(origin);
            } else {
                origins.computeIfAbsent(origin, unused -> new Origin(info)).refresh(api, info, manner.dryRun());
            }
        });
    }

    /** A search takes time, so after one, everything is looked at again. */
    private boolean searchedForEarlierCopies(List<Letter> batch) {
        Map<String, Set<Long>> byOrigin = new HashMap<>();
        batch.forEach(letter -> byOrigin.computeIfAbsent(letter.origin(), unused -> new HashSet<>())
                .add(letter.sequence()));
        boolean searched = false;
        for (Attempt attempt : List.copyOf(journal.attempts)) {
            Origin origin = origins.get(attempt.origin());
            if (origin != null
                    && !Collections.disjoint(byOrigin.getOrDefault(attempt.origin(), Set.of()), attempt.letters())
                    && !attempt.isRememberedBy(origin.info())) {
                Search.settle(api, name, attempt, origin.info(), journal);
                searched = true;
            }
        }
        return searched;
    }

    /** Adds the letter's copy, or notes why there is none. */
    private void prepare(Letter letter, Map<String, Attempt> attempts, List<Copy> copies) {
        Origin origin = origins.get(letter.origin());
        if (origin == null) {
            leave(letter, "does not exist");
            return;
        }
        String obstacle = letter.origin().equals(name) ? "is the dead-letter stream itself" : origin.obstacle();
        String address = isPublishable(letter.subject()) ? origin.addressOf(letter.subject()) : null;
        byte[] headers = letter.headersOfCopy();
        int size = headers.length + letter.payload().length;
        if (obstacle != null) {
            leave(letter, obstacle);
        } else if (address == null) {
            leave(letter, "captures nothing that it would store under the letter's subject");
        } else if (journal.doubtful.contains(letter.sequence()) && !manner.resend()) {
            leave(
                    letter,
                    "may have had a copy from an interrupted run, and no longer shows it; --resend sends it anyway");
        } else if (origin.wouldDrop(letter.subject())) {
            leave(letter, "has interest retention and no consumer for the subject, so it would drop the copy");
        } else if (size > api.server().getMaxPayload()) {
            leave(letter, "cannot be sent a copy that exceeds the server's max_payload");
        } else if (!origin.reserve(Slice.of(letter.subject()).length() + size)) {
            leave(letter, "is full, and would discard other messages to make room");
        } else {
            Attempt attempt = attempts.computeIfAbsent(letter.origin(), unused -> Attempt.at(origin.info()));
            attempt.letters().add(letter.sequence());
            copies.add(new Copy(letter, address, headers, attempt));
            foretell(letter, "to send");
        }
    }

    /** The client library speaks UTF-8, and a server hangs up on a line that is too long. */
    private static boolean isPublishable(String subject) {
        return Subjects.isValidLiteral(subject)
                && Slice.of(subject).length() <= MAX_SUBJECT_BYTES
                && subject.chars().noneMatch(c -> c <= ' ' || c == 0xfffd);
    }

    private void leave(Letter letter, String fault) {
        tally.leave(letter, "the origin " + letter.origin() + " " + fault);
        if (manner.dryRun()) {
            report.accept(describe(letter, "to leave"));
        }
    }

    private void foretell(Letter letter, String fate) {
        if (manner.dryRun()) {
            tally.redriven++;
            report.accept(describe(letter, fate));
        }
    }

    private static String describe(Letter letter, String fate) {
        return "%d: %s in %s (consumer %s, %s): %s"
                .formatted(
                        letter.sequence(), letter.subject(), letter.origin(), letter.consumer(), letter.reason(), fate);
    }

    private void send(List<Copy> copies) {
        List<Api.Call> calls = new ArrayList<>();
        for (Copy copy : copies) {
            journal.renew();
            calls.add(api.publish(copy.address, copy.headers, copy.letter.payload()));
        }
        for (int i = 0; i < copies.size(); i++) {
            awaitAck(copies.get(i), calls.get(i));
            journal.renew();
        }
    }

    /** Only an answer of the origin says whether the copy is stored; anything else ends the run. */
    private void awaitAck(Copy copy, Api.Call call) {
        Letter letter = copy.letter;
        try {
            PubAck ack = call.read(PubAck.class);
            if (!ack.stream().equals(letter.origin()) || ack.seq() == 0) {
                throw new ClientException("something other than " + letter.origin() + " answers on " + copy.address);
            }
            tally.copiedEarlier += ack.duplicate() ? 1 : 0;
            journal.confirm(letter.sequence());
        } catch (ClientException e) {
            if (!isCertain(e.refusal())) {
                throw e;
            }
            copy.attempt.letters().remove(letter.sequence());
            leave(letter, "refused the copy: " + e.reason());
        }
    }

    /** After a failure of the server, as opposed to a limit of the stream, the copy may be stored all the same. */
    private static boolean isCertain(@Nullable ApiError refusal) {
        return refusal != null && (refusal.code() < 500 || refusal.description().startsWith("maximum "));
    }

    private void delete(List<Long> letters) {
        if (letters.isEmpty()) {
            return;
        }
        if (api.stream(name).created().epochNanos() != deadLetters.created().epochNanos()) {
            throw new ClientException(name + " has been deleted and created again");
        }
        List<Api.Call> calls = letters.stream().map(this::askToDelete).toList();
        for (int i = 0; i < letters.size(); i++) {
            awaitDeletion(calls.get(i));
            journal.forget(letters.get(i));
            tally.redriven++;
            journal.renew();
        }
    }

    /** A user who may not delete learns so before any copy is sent. */
    void checkMayDelete() {
        awaitDeletion(askToDelete(Long.MAX_VALUE));
    }

    private Api.Call askToDelete(long sequence) {
        return api.ask("STREAM.MSG.DELETE." + name, Map.of("seq", sequence, "no_erase", true));
    }

    /** A consumer or a limit of the dead-letter stream may have removed the letter first. */
    private static void awaitDeletion(Api.Call call) {
        try {
            call.await();
        } catch (ClientException e) {
            boolean isAbsent = e.is(ErrorCode.SEQUENCE_NOT_FOUND)
                    || (e.is(ErrorCode.STREAM_MSG_DELETE_FAILED)
                            && ABSENT.contains(
                                    Objects.requireNonNull(e.refusal()).description()));
            if (!isAbsent) {
                throw e;
            }
        }
    }
}
