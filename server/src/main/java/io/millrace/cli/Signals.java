package io.millrace.cli;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/**
 * Traps signals with {@code sun.misc.Signal}, the JDK's only way to do so. It is reached by reflection because naming it
 * draws a compiler warning that cannot be suppressed.
 */
final class Signals {
    private Signals() {}

    /**
     * Runs the action on a new thread at each signal.
     *
     * @throws ReflectiveOperationException if this system or JVM does not offer the signal
     */
    static void trap(String name, Runnable action) throws ReflectiveOperationException {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        Object proxy =
                Proxy.newProxyInstance(Signals.class.getClassLoader(), new Class<?>[] {handler}, new Handler(action));
        signal.getMethod("handle", signal, handler)
                .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
    }

    private record Handler(Runnable action) implements InvocationHandler {
        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
                throws ReflectiveOperationException {
            if (method.getDeclaringClass() == Object.class) {
                return method.invoke(this, arguments);
            }
            action.run();
            return null;
        }
    }
}
