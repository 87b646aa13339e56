package io.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.config.LogOptions;
import io.millrace.io.Clock;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;
import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** The executable's log, on standard error or in a file. Any thread may write to it. */
final class Log implements ILoggerFactory, Closeable {
    private final PrintStream console;
    private final Clock clock;
    private volatile boolean debug;
    private volatile boolean trace;
    private volatile boolean muted;
    private LogFormat format;
    private @Nullable LogFile file;
    private boolean fileIsFailing;

    Log(OutputStream console, Clock clock, long pid) {
        this.console = new PrintStream(console, true, UTF_8);
        this.clock = clock;
        this.format = new LogFormat(pid, null);
    }

    void configure(LogOptions options) throws IOException {
        prepare(options).run();
    }

    /** Opens the file, which is all that can fail. The result puts the options in force. */
    Runnable prepare(LogOptions options) throws IOException {
        Path path = options.file();
        try {
            LogFile opened = path == null ? null : new LogFile(path, options.sizeLimit(), options.maxFiles());
            return () -> adopt(options, opened);
        } catch (IOException e) {
            throw new IOException("cannot open the log file " + e.getMessage(), e);
        }
    }

    private synchronized void adopt(LogOptions options, @Nullable LogFile opened) {
        debug = options.debug();
        trace = options.trace();
        TimeZone zone = options.utc() ? TimeZone.getTimeZone("UTC") : TimeZone.getDefault();
        format = new LogFormat(format.pid(), options.time() ? zone : null);
        try {
            close();
        } catch (IOException e) {
            write("ERR", "Cannot close the log file: " + e, null);
        }
        file = opened;
    }

    /** For a command that reports in its own way. */
    void mute() {
        muted = true;
    }

    /** Starts a new file after another program has moved the old one away. */
    synchronized void reopen() {
        if (file == null) {
            write("INF", "File log re-open ignored, not a file logger", null);
            return;
        }
        try {
            file.reopen();
            write("INF", "File log re-opened", null);
        } catch (IOException e) {
            write("ERR", "Cannot re-open the log file " + e.getMessage(), null);
        }
    }

    /** The reason the process ends, which whoever started it should see even when the log is a file. */
    synchronized void fatal(String message, @Nullable Throwable cause) {
        write("FTL", message, cause);
        if (file != null && !fileIsFailing) {
            console.print(format.line(clock.epochNanos(), "FTL", message, cause));
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (file != null) {
            file.close();
            file = null;
        }
    }

    @Override
    public Logger getLogger(String name) {
        return new Source(name);
    }

    private synchronized void write(String label, String message, @Nullable Throwable cause) {
        if (muted && cause == null) {
            return;
        }
        long now = clock.epochNanos();
        byte[] line = format.line(now, label, message, cause).getBytes(UTF_8);
        if (file == null) {
            console.writeBytes(line);
            return;
        }
        try {
            file.write(line, now);
            fileIsFailing = false;
        } catch (IOException e) {
            if (!fileIsFailing) {
                console.print(format.line(now, "ERR", "Cannot write the log file: " + e, null));
            }
            fileIsFailing = true;
            console.writeBytes(line);
        }
    }

    /** Libraries are heard only when they warn: -D and -V are about the server. */
    @SuppressWarnings("serial")
    private final class Source extends LegacyAbstractLogger {
        private final boolean isServer;

        Source(String name) {
            this.name = name;
            this.isServer = name.startsWith("io.millrace.");
        }

        @Override
        public boolean isTraceEnabled() {
            return isServer && trace;
        }

        @Override
        public boolean isDebugEnabled() {
            return isServer && debug;
        }

        @Override
        public boolean isInfoEnabled() {
            return isServer;
        }

        @Override
        public boolean isWarnEnabled() {
            // The Raft library warns of every election and missed heartbeat, in each of thousands of groups.
            return debug || !name.startsWith("io.microraft.");
        }

        @Override
        public boolean isErrorEnabled() {
            return true;
        }

        @Override
        protected @Nullable String getFullyQualifiedCallerName() {
            return null;
        }

        @Override
        protected void handleNormalizedLoggingCall(
                Level level,
                @Nullable Marker marker,
                String pattern,
                Object @Nullable [] arguments,
                @Nullable Throwable cause) {
            String label = switch (level) {
                case TRACE -> "TRC";
                case DEBUG -> "DBG";
                case INFO -> "INF";
                case WARN -> "WRN";
                case ERROR -> "ERR";
            };
            write(label, String.valueOf(MessageFormatter.basicArrayFormat(pattern, arguments)), cause);
        }
    }
}
