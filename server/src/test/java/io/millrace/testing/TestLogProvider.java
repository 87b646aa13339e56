package io.millrace.testing;

import org.slf4j.ILoggerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.NOP_FallbackServiceProvider;

/** Sends all from the info level up to {@link CapturedLog} and {@link ThreadLog}. */
public final class TestLogProvider extends NOP_FallbackServiceProvider {
    @Override
    public ILoggerFactory getLoggerFactory() {
        return name -> new Recorder(name.startsWith("io.microraft."));
    }

    @SuppressWarnings("serial")
    private static final class Recorder extends LegacyAbstractLogger {
        private final boolean errorsOnly;

        Recorder(boolean errorsOnly) {
            this.errorsOnly = errorsOnly;
        }

        @Override
        public boolean isTraceEnabled() {
            return false;
        }

        @Override
        public boolean isDebugEnabled() {
            return false;
        }

        @Override
        public boolean isInfoEnabled() {
            return !errorsOnly;
        }

        @Override
        public boolean isWarnEnabled() {
            return !errorsOnly;
        }

        @Override
        public boolean isErrorEnabled() {
            return true;
        }

        @Override
        protected String getFullyQualifiedCallerName() {
            return null;
        }

        @Override
        protected void handleNormalizedLoggingCall(
                Level level, Marker marker, String pattern, Object[] arguments, Throwable cause) {
            String line = level + " " + MessageFormatter.basicArrayFormat(pattern, arguments);
            CapturedLog.record(cause == null ? line : line + ": " + cause);
            ThreadLog.record(line, cause);
        }
    }
}
