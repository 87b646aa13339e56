package io.millrace.junit;

import java.util.Optional;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/** Ties a {@link Fixture} to a test or a class. It closes them itself, as JUnit 5 and 6 differ in what a store closes. */
final class MillraceExtension
        implements BeforeAllCallback, AfterAllCallback, BeforeEachCallback, AfterEachCallback, ParameterResolver {
    private static final Namespace NAMESPACE = Namespace.create(MillraceExtension.class);

    @Override
    public void beforeAll(ExtensionContext context) {
        annotationOn(context).filter(MillraceTest::shared).ifPresent(wanted -> start(wanted, context));
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        if (annotationOn(context).filter(MillraceTest::shared).isPresent()) {
            throw new ExtensionConfigurationException("@MillraceTest(shared = true) belongs on a class");
        }
        nearestAnnotation(context).filter(wanted -> !wanted.shared()).ifPresent(wanted -> start(wanted, context));
    }

    @Override
    public void afterEach(ExtensionContext context) {
        closeOwn(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        closeOwn(context);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == MillraceServer.class || type == MillraceCluster.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        Fixture fixture = context.getStore(NAMESPACE).get(Fixture.class, Fixture.class);
        if (fixture == null) {
            throw new ParameterResolutionException("Each test has its own server, which only it and its @BeforeEach and"
                    + " @AfterEach methods can take. For one that the class shares, use @MillraceTest(shared = true)");
        }
        boolean wantsCluster = parameter.getParameter().getType() == MillraceCluster.class;
        if (wantsCluster != fixture.isCluster()) {
            throw new ParameterResolutionException(
                    wantsCluster
                            ? "A MillraceCluster needs @MillraceTest(nodes = 3)"
                            : "This test has a cluster: take a MillraceCluster, and ask that for a node");
        }
        return wantsCluster ? new MillraceCluster(fixture) : fixture.nodes().get(0);
    }

    private static void start(MillraceTest wanted, ExtensionContext context) {
        if (wanted.nodes() < 1) {
            throw new ExtensionConfigurationException("@MillraceTest needs at least one node, not " + wanted.nodes());
        }
        Ports ports = context.getRoot()
                .getStore(NAMESPACE)
                .getOrComputeIfAbsent(Ports.class, key -> new Ports(), Ports.class);
        context.getStore(NAMESPACE).put(Fixture.class, Fixture.start(wanted.nodes(), wanted.config(), ports));
    }

    private static void closeOwn(ExtensionContext context) {
        // Unlike get, remove does not look into the stores of enclosing contexts.
        Fixture own = context.getStore(NAMESPACE).remove(Fixture.class, Fixture.class);
        if (own != null) {
            own.close();
        }
    }

    private static Optional<MillraceTest> nearestAnnotation(ExtensionContext context) {
        return annotationOn(context).or(() -> context.getParent().flatMap(MillraceExtension::nearestAnnotation));
    }

    private static Optional<MillraceTest> annotationOn(ExtensionContext context) {
        return AnnotationSupport.findAnnotation(context.getElement(), MillraceTest.class);
    }
}
