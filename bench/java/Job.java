import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** One request from the harness. bench/drivers/job.py describes the exchange. */
final class Job {
    interface Handler {
        void handle(Job job) throws Exception;
    }

    private static final BufferedReader INPUT =
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

    private final Map<String, String> fields = new HashMap<>();
    private long startTime;
    private long startCpu;
    private long startCompiling;

    private Job(String line) {
        for (String field : line.split("\t")) {
            String[] pair = field.split("=", 2);
            fields.put(pair[0], pair[1]);
        }
    }

    /** Handles jobs until the harness hangs up, then exits, whatever threads remain. */
    static void serve(Handler handler) {
        try {
            System.out.println("idle");
            for (String line; (line = INPUT.readLine()) != null; System.out.println("idle")) {
                handler.handle(new Job(line));
            }
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    String text(String name) {
        return fields.get(name);
    }

    int number(String name) {
        return Integer.parseInt(fields.get(name));
    }

    void start() throws IOException {
        System.out.println("ready");
        INPUT.readLine();
        startCompiling = compilingMillis();
        startCpu = cpuNanos();
        startTime = System.nanoTime();
        System.out.println("started");
    }

    void stop(long checksum, String extraFields) {
        double seconds = (System.nanoTime() - startTime) / 1e9;
        double cpu = (cpuNanos() - startCpu) / 1e9;
        double compiling = (compilingMillis() - startCompiling) / 1e3;
        System.out.println("seconds=" + seconds + "\tcpu=" + cpu + "\tcompiling=" + compiling
                + "\tchecksum=" + checksum + extraFields);
    }

    private static long compilingMillis() {
        return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }

    private static long cpuNanos() {
        var system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        return system.getProcessCpuTime();
    }
}
