package io.millrace.subject;

import java.util.Arrays;
import java.util.Comparator;
import java.util.function.Consumer;

/** The values that matched a subject, once for each matching filter. Valid until its matcher is used again. */
public class Matches<T> {
    private Object[] values = new Object[2];
    private int size;

    final Consumer<T> collector = this::add;

    public final int size() {
        return size;
    }

    public final boolean isEmpty() {
        return size == 0;
    }

    @SuppressWarnings("unchecked")
    public final T get(int index) {
        return (T) values[index];
    }

    /** Called when the values have changed, so that a subclass can cache what it works out from them. */
    protected void refilled() {}

    @SuppressWarnings("unchecked")
    protected final void sort(Comparator<? super T> order) {
        Arrays.sort((T[]) values, 0, size, order);
    }

    final void clear() {
        Arrays.fill(values, 0, size, null);
        size = 0;
    }

    private void add(T value) {
        if (size == values.length) {
            values = Arrays.copyOf(values, size * 2);
        }
        values[size++] = value;
    }
}
