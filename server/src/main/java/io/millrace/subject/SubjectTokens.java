package io.millrace.subject;

import io.millrace.io.Slice;

/** The first few tokens of a subject, by position. Each view it returns is valid until the next call. */
final class SubjectTokens {
    private final Slice subject = new Slice();
    private final Slice view = new Slice();
    private final int[] starts;

    SubjectTokens(int count) {
        starts = new int[count + 1];
    }

    /** The subject must have at least as many tokens as this was made for. */
    void wrap(Slice other) {
        subject.wrap(other);
        starts[0] = other.offset();
        for (int i = 1; i < starts.length; i++) {
            starts[i] = Subjects.tokenEnd(other.array(), starts[i - 1], other.end()) + 1;
        }
    }

    Slice subject() {
        return subject;
    }

    Slice token(int position) {
        return view.wrap(subject.array(), starts[position], starts[position + 1] - 1 - starts[position]);
    }

    /** The token and all that follow it. */
    Slice from(int position) {
        return view.wrap(subject.array(), starts[position], subject.end() - starts[position]);
    }
}
