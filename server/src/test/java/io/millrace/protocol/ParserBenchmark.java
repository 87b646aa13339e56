package io.millrace.protocol;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.io.ByteSink;
import io.millrace.io.Slice;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** One operation is one parsed publish. The input comes in reads that split messages, as a socket's do. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 300, timeUnit = MILLISECONDS)
@Measurement(iterations = 3, time = 300, timeUnit = MILLISECONDS)
public class ParserBenchmark {
    private static final int MESSAGES = 1024;
    private static final int READ_BYTES = 64 * 1024;
    private static final String HEADERS = "NATS/1.0\r\nNats-Msg-Id: 0123456789abcdef\r\n\r\n";

    @Param({"128", "16384"})
    public int payloadBytes;

    @Param({"false", "true"})
    public boolean headers;

    private final PayloadCounter counter = new PayloadCounter();
    private final ClientParser parser = new ClientParser(counter, 4096, 1 << 20);
    private byte[] input;

    @Setup
    public void renderInput() {
        parser.admit();
        parser.agreeHeaders(true);
        ByteSink wire = new ByteSink(0);
        for (int n = 0; n < MESSAGES; n++) {
            String subjects = "orders.region%d.created _INBOX.Qk3vT9xWm2LpZr7aYc1HdE.%08x".formatted(n % 10, n);
            wire.put(
                    headers
                            ? "HPUB %s %d %d\r\n%s"
                                    .formatted(subjects, HEADERS.length(), HEADERS.length() + payloadBytes, HEADERS)
                            : "PUB %s %d\r\n".formatted(subjects, payloadBytes));
            wire.put(new byte[payloadBytes]).put("\r\n");
        }
        input = wire.toBytes();
    }

    @Benchmark
    @OperationsPerInvocation(MESSAGES)
    public void parse() {
        counter.bytes = 0;
        for (int at = 0; at < input.length; at += READ_BYTES) {
            parser.feed(input, at, Math.min(input.length, at + READ_BYTES));
        }
        if (counter.bytes != MESSAGES * payloadBytes) {
            throw new IllegalStateException("parsed " + counter.bytes + " bytes of payload");
        }
    }

    private static final class PayloadCounter implements ClientOperations {
        int bytes;

        @Override
        public void publish(Message message) {
            bytes += message.payload().length();
        }

        @Override
        public void violation(Violation violation) {
            throw new IllegalStateException(violation.toString());
        }

        @Override
        public void connect(Slice json) {}

        @Override
        public void subscribe(Slice filter, Slice queue, Slice sid) {}

        @Override
        public void unsubscribe(Slice sid, long afterMessages) {}

        @Override
        public void ping() {}

        @Override
        public void pong() {}

        @Override
        public void error(Slice text) {}
    }
}
