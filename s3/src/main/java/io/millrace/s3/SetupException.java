package io.millrace.s3;

import io.millrace.io.BucketException.Fault;

/** No request can be made, since the environment lacks something. */
final class SetupException extends RuntimeException {
    private static final long serialVersionUID = 1;

    final Fault fault;
    final String problem;
    final String remedy;

    SetupException(Fault fault, String problem, String remedy) {
        super(problem);
        this.fault = fault;
        this.problem = problem;
        this.remedy = remedy;
    }
}
