package gozk.suites;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectUniqueId;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Usage: Runner REPORT CLASS. Runs JUnit tests, and appends "pass", "fail" or "skip" and
 * the test's name to REPORT as each try ends.
 */
public final class Runner implements TestExecutionListener {
    private final PrintStream report;
    private final List<DiscoverySelector> failed = new ArrayList<>();

    private Runner(PrintStream report) {
        this.report = report;
    }

    public static void main(String[] args) throws IOException {
        List<DiscoverySelector> pending = List.of(selectClass(args[1]));
        // Curator's own build reruns a failed test twice, in the same JVM.
        int tries = args[1].startsWith("org.apache.curator.") ? 3 : 1;
        try (PrintStream report = new PrintStream(args[0], StandardCharsets.UTF_8)) {
            for (int i = 0; i < tries && !pending.isEmpty(); i++) {
                Runner runner = new Runner(report);
                LauncherFactory.create()
                        .execute(LauncherDiscoveryRequestBuilder.request().selectors(pending).build(), runner);
                pending = runner.failed;
            }
        }
        System.exit(0); // some tests leave threads running
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) {
            System.err.println("=== RUN " + name(test));
        }
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        write("skip", test);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            failed.add(selectUniqueId(test.getUniqueId()));
            write("fail", test);
            result.getThrowable().ifPresent(Throwable::printStackTrace);
        } else if (test.isTest()) {
            write(result.getStatus() == TestExecutionResult.Status.SUCCESSFUL ? "pass" : "skip", test);
        }
    }

    private void write(String outcome, TestIdentifier test) {
        System.err.println("--- " + outcome + " " + name(test));
        report.println(outcome + " " + name(test));
        report.flush();
    }

    private static String name(TestIdentifier test) {
        if (test.getSource().orElse(null) instanceof MethodSource) {
            return test.getLegacyReportingName().replace("()", "");
        }
        return "(class)";
    }
}
