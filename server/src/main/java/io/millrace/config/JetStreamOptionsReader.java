package io.millrace.config;

import io.millrace.config.JetStreamOptions.Batch;
import io.millrace.config.JetStreamOptions.Cipher;
import io.millrace.config.JetStreamOptions.Encryption;
import io.millrace.config.JetStreamOptions.Inflight;
import io.millrace.config.JetStreamOptions.Limits;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The defaults and rules of the jetstream block. */
final class JetStreamOptionsReader {
    private final Settings settings;

    JetStreamOptionsReader(Settings settings) {
        this.settings = settings;
    }

    @Nullable
    JetStreamOptions read() {
        if (!settings.bool(Key.JETSTREAM_ENABLED, false)) {
            if (settings.get(Key.STORE_DIR) != null && settings.get(Key.JETSTREAM_ENABLED) == null) {
                settings.notice("A store folder is given, but JetStream is off; -js turns it on");
            }
            return null;
        }
        return new JetStreamOptions(
                storeDir(),
                storeLimit(Key.MAX_MEMORY_STORE),
                storeLimit(Key.MAX_FILE_STORE),
                syncInterval(),
                domain(),
                uniqueTag(),
                settings.bool(Key.STRICT, true),
                limits(),
                encryption(),
                new ObjectStoreOptionsReader(settings).read());
    }

    private Path storeDir() {
        Path given = settings.path(Key.STORE_DIR);
        if (given != null) {
            return given;
        }
        // A relative folder would give each working folder a store of its own.
        Path dataHome = environmentPath("XDG_DATA_HOME");
        if (dataHome.isAbsolute()) {
            return dataHome.resolve("millrace");
        }
        Path home = environmentPath("HOME");
        if (home.isAbsolute()) {
            return home.resolve(".local/share/millrace");
        }
        throw new ConfigException("JetStream needs a folder: give -sd or store_dir, or set XDG_DATA_HOME or HOME");
    }

    private Path environmentPath(String variable) {
        return Path.of(settings.environmentVariable(variable));
    }

    private OptionalLong storeLimit(Key key) {
        Setting limit = settings.nonEmpty(key);
        long bytes = limit == null ? -1 : limit.number(-1, Long.MAX_VALUE);
        return bytes < 0 ? OptionalLong.empty() : OptionalLong.of(bytes);
    }

    private Duration syncInterval() {
        Setting interval = settings.nonEmpty(Key.SYNC_INTERVAL);
        return interval == null || interval.text().equalsIgnoreCase("always") ? Duration.ZERO : interval.duration();
    }

    private @Nullable String domain() {
        Setting domain = settings.nonEmpty(Key.DOMAIN);
        if (domain != null && !domain.text().matches("[^.*>\\s\\p{Cntrl}]+")) {
            throw domain.mustBe("a name without spaces, '.', '*' or '>'");
        }
        return settings.text(Key.DOMAIN);
    }

    private @Nullable String uniqueTag() {
        String prefix = settings.text(Key.UNIQUE_TAG);
        return prefix == null || prefix.isBlank() ? null : prefix.strip().toLowerCase(Locale.ROOT);
    }

    private Limits limits() {
        return new Limits(
                settings.limit(Key.MAX_ACK_PENDING, Limits.DEFAULT.maxAckPending()),
                settings.limit(Key.MAX_REQUEST_BATCH, Limits.DEFAULT.maxRequestBatch()),
                settings.duration(Key.DUPLICATE_WINDOW, Limits.DEFAULT.duplicateWindow()),
                settings.limit(Key.DEFAULT_MAX_CONSUMERS, Limits.DEFAULT.defaultMaxConsumers()),
                settings.limit(Key.MAX_HA_ASSETS, Limits.DEFAULT.maxHaAssets()),
                new Batch(
                        inflight(Batch.DEFAULT.atomic()),
                        inflight(Batch.DEFAULT.fast()),
                        settings.positive(Key.BATCH_MAX_MESSAGES, Batch.DEFAULT.maxMessages()),
                        settings.duration(Key.BATCH_TIMEOUT, Batch.DEFAULT.timeout())));
    }

    private Inflight inflight(Inflight defaults) {
        return new Inflight(
                settings.positive(Key.BATCH_MAX_INFLIGHT_PER_STREAM, defaults.perStream()),
                settings.positive(Key.BATCH_MAX_INFLIGHT_TOTAL, defaults.total()));
    }

    private @Nullable Encryption encryption() {
        Cipher cipher = cipher();
        Setting key = settings.get(Key.ENCRYPTION_KEY);
        Setting previousKey = settings.nonEmpty(Key.PREVIOUS_ENCRYPTION_KEY);
        if (key == null) {
            if (previousKey != null) {
                throw previousKey.mustBe("given together with key");
            }
            return null;
        }
        // A secret that failed to reach its variable must not turn encryption off.
        if (key.text().isEmpty()) {
            throw key.mustBe("left out, or not empty");
        }
        return new Encryption(key.text(), settings.text(Key.PREVIOUS_ENCRYPTION_KEY), cipher);
    }

    private Cipher cipher() {
        Setting cipher = settings.nonEmpty(Key.CIPHER);
        if (cipher == null) {
            return Cipher.CHACHA;
        }
        return switch (cipher.text().toLowerCase(Locale.ROOT)) {
            case "chacha", "chachapoly" -> Cipher.CHACHA;
            case "aes" -> Cipher.AES;
            default -> throw cipher.mustBe("chacha or aes");
        };
    }
}
