package io.millrace.client;

import io.nats.client.impl.Headers;

/** A header block that is sent as it is. The client library's own would reorder fields, and refuse all but ASCII. */
final class RawHeaders extends Headers {
    private final byte[] block;

    RawHeaders(byte[] block) {
        this.block = block;
    }

    @Override
    public boolean isEmpty() {
        return false;
    }

    /** Otherwise the library would send a copy, made field by field. */
    @Override
    public boolean isReadOnly() {
        return true;
    }

    @Override
    public int serializedLength() {
        return block.length;
    }

    @Override
    public byte[] getSerialized() {
        return block.clone();
    }

    @Override
    public int serializeToArray(int position, byte[] destination) {
        System.arraycopy(block, 0, destination, position, block.length);
        return block.length;
    }
}
