package io.millrace.store.tier;

/** What is asked of a bucket. Each can fail while the others work. */
public enum BucketOperation {
    PUT("uploads", "Messages stay on the disk meanwhile"),
    GET("reads", "Consumers wait for the messages in the bucket meanwhile, and skip none"),
    DELETE("deletions", "Objects that are no longer needed stay meanwhile"),
    LIST("listings", "Uploads and reads may fail too"),
    /** No request, but the store's own look at what requests have brought. */
    CHECK("checks of objects", "No message is given up for that");

    public final String plural;
    /** What follows while it fails, as a sentence without its full stop. */
    public final String consequence;

    BucketOperation(String plural, String consequence) {
        this.plural = plural;
        this.consequence = consequence;
    }

    /** The others would change the bucket, and whoever needs one of them tries it again every few seconds. */
    boolean isProbed() {
        return this == GET || this == LIST;
    }
}
