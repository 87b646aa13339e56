package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;

/** What the whole JVM takes of the machine. One busy core is 100 percent, over the time since the sample before. */
record ProcessLoad(long sampledAtNanos, OptionalLong residentBytes, long cpuPercent, int cores) {
    static ProcessLoad sample(long nowNanos) {
        OperatingSystemMXBean system = system();
        int cores = system.getAvailableProcessors();
        long percent = Math.round(Math.max(0, system.getProcessCpuLoad()) * cores * 100);
        return new ProcessLoad(nowNanos, readResidentBytes(), percent, cores);
    }

    /** Only Linux tells. */
    private static OptionalLong readResidentBytes() {
        try {
            return Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1).stream()
                    .filter(line -> line.startsWith("VmRSS:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
                    .findFirst();
        } catch (IOException e) {
            return OptionalLong.empty();
        }
    }

    static long cpuNanos() {
        return system().getProcessCpuTime();
    }

    private static OperatingSystemMXBean system() {
        return (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    }
}
