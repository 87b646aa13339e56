package io.millrace.protocol;

/** Stands for the permissions of another server's client, which do not travel with it. It vouches for nothing. */
record UnknownMandate() implements Mandate {
    @Override
    public String account() {
        return "";
    }

    @Override
    public boolean mayPublishAll(String filter) {
        return false;
    }

    @Override
    public boolean deniesAny(String filter) {
        return false;
    }

    @Override
    public boolean maySubscribe(String filter) {
        return false;
    }

    @Override
    public boolean isSecondHand() {
        return true;
    }
}
