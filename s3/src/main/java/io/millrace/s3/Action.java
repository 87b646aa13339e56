package io.millrace.s3;

/** What is asked of a bucket, each with the IAM permission that it needs. */
enum Action {
    PUT("upload", "s3:PutObject"),
    GET("read", "s3:GetObject, and s3:ListBucket on the bucket, without which a missing object is denied too"),
    DELETE("delete", "s3:DeleteObject"),
    LIST("list", "s3:ListBucket on the bucket");

    final String verb;
    final String permission;

    Action(String verb, String permission) {
        this.verb = verb;
        this.permission = permission;
    }

    Attempt on(String place, String key) {
        return new Attempt(this, place + key);
    }
}
