package io.millrace.store;

import io.millrace.io.Futures;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/** Disk work as futures. */
final class Blocking {
    interface Call<T> {
        T run() throws IOException;
    }

    interface Action {
        void run() throws IOException;
    }

    private Blocking() {}

    static <T> CompletableFuture<T> call(Executor executor, Call<T> call) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return call.run();
                    } catch (IOException e) {
                        throw new CompletionException(e);
                    }
                },
                executor);
    }

    static CompletableFuture<Void> run(Executor executor, Action action) {
        return call(executor, () -> {
                    action.run();
                    return true;
                })
                .thenAccept(done -> {});
    }

    /** The JDK names only the file in the message of its commonest exceptions, and the cause in their class. */
    static String describe(Throwable failure) {
        Throwable cause = Futures.causeOf(failure);
        if (cause instanceof AccessDeniedException) {
            return cause.getMessage() + ": permission denied";
        }
        if (cause instanceof NoSuchFileException) {
            return cause.getMessage() + ": no such file or folder";
        }
        if (cause instanceof FileAlreadyExistsException || cause instanceof NotDirectoryException) {
            return cause.getMessage() + ": not a folder";
        }
        return cause instanceof IOException && cause.getMessage() != null ? cause.getMessage() : cause.toString();
    }
}
