package io.millrace;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.millrace.io.Internal;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.slf4j.spi.SLF4JServiceProvider;

/** What an application may expect of the classes that it embeds. */
class GoodNeighbourTest {
    /** The library leaves these out. */
    private static final String[] COMMANDS = {
        "io.millrace.cli..",
        "io.millrace.client..",
        "io.millrace.doctor..",
        "io.millrace.migrate..",
        "io.millrace.redrive.."
    };

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.millrace")
            .that(resideOutsideOfPackages("io.millrace.junit.."));

    private static final JavaClasses LIBRARY = PRODUCT.that(resideOutsideOfPackages(COMMANDS));

    @Test
    void everyPackageButTheApiSaysThatItIsInternal() {
        assertThat(PRODUCT.stream()
                        .map(JavaClass::getPackage)
                        .filter(each -> !each.isAnnotatedWith(Internal.class))
                        .map(each -> each.getName())
                        .distinct())
                .containsExactly("io.millrace");
    }

    @Test
    void theApiIsSmallAndShowsNoInternalType() {
        List<JavaClass> api = PRODUCT.stream()
                .filter(type -> type.getPackageName().equals("io.millrace"))
                .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
                .toList();

        assertThat(api).extracting(JavaClass::getSimpleName).containsOnly("Millrace", "Builder", "MillraceException");
        assertThat(api.stream()
                        .flatMap(type -> type.getMembers().stream())
                        .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(member -> member.getAllInvolvedRawTypes().stream()))
                .allMatch(type -> api.contains(type) || type.getPackageName().startsWith("java."));
    }

    @Test
    void theLibraryNeedsNothingOfTheCommands() {
        noClasses()
                .should()
                .dependOnClassesThat(resideInAnyPackage(COMMANDS)
                        .or(resideInAnyPackage("picocli..", "io.nats..", "sun.misc.."))
                        .or(assignableTo(SLF4JServiceProvider.class)))
                .check(LIBRARY);
    }

    @Test
    void theLibraryLeavesTheProcessAlone() {
        String forbidden =
                "java.lang.System.(exit|setProperty|setProperties|getProperties|clearProperty|setOut|setErr|out|err)"
                        + "|java.lang.Runtime.(exit|halt|addShutdownHook)|java.io.File.deleteOnExit"
                        + "|java.security.Security.(setProperty|addProvider|insertProviderAt)"
                        + "|.*[.](setDefault|setDefaultFactory|setDefaultUncaughtExceptionHandler)";

        assertThat(LIBRARY.stream()
                        .flatMap(type -> type.getAccessesFromSelf().stream())
                        .filter(access ->
                                (access.getTargetOwner().getName() + "." + access.getName()).matches(forbidden)))
                .isEmpty();
    }

    @Test
    void noStaticFieldCanBeAssigned() {
        fields().that().areStatic().should().beFinal().check(LIBRARY);
    }

    @Test
    void theOnlyStaticStateIsWhichStoresTheProcessHasLocked() throws IllegalAccessException {
        List<String> mutable = new ArrayList<>();
        for (JavaClass type : LIBRARY) {
            for (Field field : type.reflect().getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers()) && field.trySetAccessible() && isMutable(field.get(null))) {
                    mutable.add(type.getSimpleName() + "." + field.getName());
                }
            }
        }
        assertThat(mutable).containsExactly("LocalDisk.LOCKED_BY_THIS_PROCESS");
    }

    private static boolean isMutable(Object value) {
        if (value instanceof Future<?> future) {
            return !future.isDone();
        }
        String type = value == null ? "" : value.getClass().getName();
        if (value instanceof Collection || value instanceof Map) {
            return Stream.of("Immutable", "Unmodifiable", "Empty").noneMatch(type::contains);
        }
        return type.startsWith("java.util.concurrent.") || type.contains("ThreadLocal");
    }
}
