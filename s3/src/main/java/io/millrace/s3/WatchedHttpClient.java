package io.millrace.s3;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;

/**
 * Ends an exchange in which no byte moves. A socket's timeout cannot, since it does not cover writes.
 *
 * <p>A slow service can look silent, as while it drains the buffers that hold the end of an upload. So each silence
 * doubles the patience with requests of that method, until one of them is prompt again.
 */
final class WatchedHttpClient implements SdkHttpClient {
    private static final int MAX_PATIENCE_FACTOR = 16;
    private static final int LOOKS_PER_SILENCE = 10;
    /** Amazon S3 closes idle connections soon, and a request on one of those fails. */
    private static final Duration MAX_IDLE = Duration.ofSeconds(5);

    /** Unchecked, since the SDK would try again after an {@link IOException}. */
    static final class GivenUpException extends RuntimeException {
        private static final long serialVersionUID = 1;

        GivenUpException(String reason) {
            super(reason);
        }
    }

    private interface Step<T> {
        T take() throws IOException;
    }

    private final long silenceNanos;
    private final Duration whole;
    private final SdkHttpClient http;
    private final Map<SdkHttpMethod, Long> raisedPatienceNanos = new ConcurrentHashMap<>();
    private final ScheduledThreadPoolExecutor watch =
            new ScheduledThreadPoolExecutor(1, task -> S3Bucket.daemon(task, "millrace-s3-watch"));

    WatchedHttpClient(Timeouts timeouts) {
        silenceNanos = timeouts.silence().toNanos();
        whole = timeouts.whole();
        watch.setRemoveOnCancelPolicy(true);
        http = Apache5HttpClient.builder()
                .connectionTimeout(timeouts.connect())
                .socketTimeout(whole)
                .maxConnections(S3Bucket.MAX_CALLS)
                .connectionMaxIdleTime(MAX_IDLE)
                .useIdleConnectionReaper(false)
                .build();
    }

    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
        return new Exchange(request);
    }

    @Override
    public String clientName() {
        return http.clientName();
    }

    /** Closes the connections in use too. */
    @Override
    public void close() {
        watch.shutdownNow();
        http.close();
    }

    /** One request and its answer. One thread at a time drives it, and the watch looks on. */
    private final class Exchange implements ExecutableHttpRequest {
        private final SdkHttpMethod method;
        private final ExecutableHttpRequest request;
        private final long patienceNanos;
        private final long startedAt = System.nanoTime();
        private volatile long movedAt = startedAt;
        /** Absent while the caller is busy with what it has read, which is no silence of the service. */
        private volatile @Nullable Thread waiter;

        private volatile @Nullable String givenUp;
        private volatile boolean wasSlow;
        private volatile @Nullable Future<?> watching;

        Exchange(HttpExecuteRequest plain) {
            method = plain.httpRequest().method();
            patienceNanos = raisedPatienceNanos.getOrDefault(method, silenceNanos);
            ContentStreamProvider body = plain.contentStreamProvider().orElse(null);
            request = http.prepareRequest(HttpExecuteRequest.builder()
                    .request(plain.httpRequest())
                    .contentStreamProvider(body == null ? null : () -> new Outgoing(body.newStream()))
                    .build());
        }

        @Override
        public HttpExecuteResponse call() throws IOException {
            long period = silenceNanos / LOOKS_PER_SILENCE;
            watching = watch.scheduleWithFixedDelay(this::look, period, period, TimeUnit.NANOSECONDS);
            HttpExecuteResponse response = await(request::call);
            InputStream body = response.responseBody().orElse(null);
            if (body == null) {
                finish();
                return response;
            }
            return HttpExecuteResponse.builder()
                    .response(response.httpResponse())
                    .responseBody(AbortableInputStream.create(new Incoming(body), this))
                    .build();
        }

        private <T> T await(Step<T> step) throws IOException {
            movedAt = System.nanoTime();
            waiter = Thread.currentThread();
            try {
                return step.take();
            } catch (IOException | RuntimeException e) {
                abort();
                String reason = givenUp;
                if (reason != null) {
                    throw new GivenUpException(reason);
                }
                throw e;
            } finally {
                waiter = null;
            }
        }

        private void look() {
            Thread waiting = waiter;
            long now = System.nanoTime();
            long silentNanos = waiting == null ? 0 : now - movedAt;
            if (silentNanos > silenceNanos / 2) {
                wasSlow = true;
            }
            if (silentNanos > patienceNanos) {
                raisedPatienceNanos.merge(
                        method, Math.min(2 * patienceNanos, MAX_PATIENCE_FACTOR * silenceNanos), Math::max);
                giveUp("it was silent for " + TimeUnit.NANOSECONDS.toSeconds(patienceNanos) + " s");
            } else if (now - startedAt > whole.toNanos()) {
                giveUp("the request was not done after " + whole.toSeconds() + " s");
            } else if (waiting != null && waiting.isInterrupted()) {
                giveUp("the request was given up");
            }
        }

        private void giveUp(String reason) {
            givenUp = reason;
            abort();
        }

        @Override
        public void abort() {
            stopWatching();
            request.abort();
        }

        private void finish() {
            if (stopWatching() && !wasSlow) {
                raisedPatienceNanos.remove(method);
            }
        }

        /** Returns false if that was done before. */
        private boolean stopWatching() {
            Future<?> looks = watching;
            return looks != null && looks.cancel(false);
        }

        /** It is read as fast as the socket takes it. */
        private final class Outgoing extends FilterInputStream {
            Outgoing(InputStream body) {
                super(body);
            }

            @Override
            public int read(byte[] into, int from, int length) throws IOException {
                movedAt = System.nanoTime();
                return in.read(into, from, length);
            }
        }

        private final class Incoming extends InputStream {
            private final InputStream body;

            Incoming(InputStream body) {
                this.body = body;
            }

            @Override
            public int read() throws IOException {
                return await(body::read);
            }

            @Override
            public int read(byte[] into, int from, int length) throws IOException {
                return await(() -> body.read(into, from, length));
            }

            @Override
            public void close() throws IOException {
                await(() -> {
                    body.close();
                    return body;
                });
                finish();
            }
        }
    }
}
