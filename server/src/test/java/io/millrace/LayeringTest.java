package io.millrace;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayeringTest {
    private static final List<String> LOWEST_FIRST = List.of(
            "io.millrace.io..",
            "io.millrace.subject..",
            "io.millrace.protocol..",
            "io.millrace.jwt..",
            "io.millrace.config..",
            "io.millrace.jetstream.model..",
            "io.millrace.journal..",
            "io.millrace.store..",
            "io.millrace.jetstream.stream..",
            "io.millrace.jetstream.backup..",
            "io.millrace.account..",
            "io.millrace.auth..",
            "io.millrace.net..",
            "io.millrace.cluster.route..",
            "io.millrace.jetstream.api..",
            "io.millrace.cluster..",
            "io.millrace.console..",
            "io.millrace.monitor..",
            "io.millrace.server..",
            "io.millrace",
            "io.millrace.client..",
            "io.millrace.migrate..",
            "io.millrace.redrive..",
            "io.millrace.doctor..",
            "io.millrace.cli..");

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.millrace");

    @Test
    void everyClassBelongsToALayer() {
        noClasses()
                .should()
                .resideOutsideOfPackages(LOWEST_FIRST.toArray(String[]::new))
                .check(PRODUCT);
    }

    @Test
    void noLayerDependsOnAHigherOne() {
        for (int layer = 0; layer < LOWEST_FIRST.size() - 1; layer++) {
            String[] higher =
                    LOWEST_FIRST.subList(layer + 1, LOWEST_FIRST.size()).toArray(String[]::new);
            noClasses()
                    .that()
                    .resideInAPackage(LOWEST_FIRST.get(layer))
                    .should()
                    .dependOnClassesThat(
                            resideInAnyPackage(higher).and(resideOutsideOfPackage(LOWEST_FIRST.get(layer))))
                    .allowEmptyShould(true)
                    .check(PRODUCT);
        }
    }
}
