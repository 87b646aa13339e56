package io.millrace.cli;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.epoll.Epoll;
import java.util.Objects;
import org.slf4j.LoggerFactory;

/** Sets Netty up on another core, while the main thread reads the flags and the config. */
final class Preloading implements AutoCloseable {
    private final Thread thread = new Thread(Preloading::load, "millrace-preload");

    Preloading() {
        // While one thread binds SLF4J, others are given a substitute.
        LoggerFactory.getILoggerFactory();
        thread.start();
    }

    private static void load() {
        Epoll.isAvailable();
        Objects.requireNonNull(ByteBufAllocator.DEFAULT);
    }

    /**
     * Waits for the end. Two threads that initialise the same classes can deadlock, and an exit would leave the native
     * library in the temporary folder.
     */
    @Override
    public void close() {
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
