package io.millrace.jetstream.model;

/** Whether a consumer request insists on a new or on an existing consumer. */
public enum ConsumerAction implements WireEnum {
    CREATE_OR_UPDATE,
    CREATE,
    UPDATE
}
