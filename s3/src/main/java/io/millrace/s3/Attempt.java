package io.millrace.s3;

import io.millrace.io.BucketException;
import io.millrace.io.BucketException.Fault;

/** A request as its failure names it. */
record Attempt(Action action, String url) {
    private static final int MAX_PROBLEM_LENGTH = 1200;

    /** The problem may quote the service, whose text must stay one line of a log. */
    BucketException failed(Fault fault, String problem, String remedy) {
        String shown = problem.length() > MAX_PROBLEM_LENGTH ? problem.substring(0, MAX_PROBLEM_LENGTH) : problem;
        String line = shown.replaceAll("[\\p{Cc}\\p{Cf}\\p{Z}]+", " ");
        return new BucketException(fault, "cannot " + action.verb + " " + url + ": " + line + ". " + remedy);
    }
}
