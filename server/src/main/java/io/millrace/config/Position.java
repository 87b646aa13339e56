package io.millrace.config;

/** Where something was written. Lines and columns count from 1; a flag or an environment variable has neither. */
record Position(String source, int line, int column) {
    static Position of(String source) {
        return new Position(source, 0, 0);
    }

    ConfigException error(String problem) {
        return new ConfigException(this + ": " + problem);
    }

    @Override
    public String toString() {
        return line == 0 ? source : source + ":" + line + ":" + column;
    }
}
