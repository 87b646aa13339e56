package io.millrace.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives each test a fresh server or cluster with JetStream on loopback, and removes it afterwards. Tests and their
 * {@code @BeforeEach} and {@code @AfterEach} methods take it as a {@link MillraceServer} or {@link MillraceCluster}
 * parameter. The nearest annotation counts: a method's, then its class's, then an enclosing class's.
 *
 * <pre>{@code
 * @MillraceTest
 * class OrdersTest {
 *     @Test
 *     void placesAnOrder(MillraceServer server) throws Exception {
 *         try (Connection nats = Nats.connect(server.clientUrl())) { ... }
 *     }
 * }
 * }</pre>
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@ExtendWith(MillraceExtension.class)
public @interface MillraceTest {
    /** How many servers: 1 gives a {@link MillraceServer}, and more give a {@link MillraceCluster}. */
    int nodes() default 1;

    /**
     * The text of a config file, for every server. The client address and the store folder are not taken from it, nor
     * are a cluster's names, addresses and routes.
     */
    String config() default "";

    /**
     * For a class: its tests, nested ones included, share one server or cluster, which {@code @BeforeAll} and
     * {@code @AfterAll} methods and constructors can take too.
     */
    boolean shared() default false;
}
