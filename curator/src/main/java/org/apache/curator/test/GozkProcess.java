package org.apache.curator.test;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run of {@code gozk server}, with its zoo.cfg and its log in a directory of their own. */
final class GozkProcess {
    private static final Logger LOG = LoggerFactory.getLogger("gozk");
    private static final long PATIENCE_SECONDS = 60;
    private static final Pattern SERVER_PROPERTY = Pattern.compile(
            "(zookeeper|znode|jute|readonlymode)\\..*|java\\.security\\.(auth\\.login\\.config|krb5\\.conf)");
    private static final Pattern LISTENING =
            Pattern.compile("\"address\":\"([^\"]*):(\\d+)\".*\"message\":\"listening for clients\"");

    private final Path directory;
    private final Thread exitHook = new Thread(this::kill, "gozk exit hook");
    private Process process;
    private InetAddress host;
    private int port;

    private GozkProcess(Path directory) {
        this.directory = directory;
    }

    /** Returns when a standalone server serves, or a member listens: its peers start after it. */
    static GozkProcess start(Properties config, Properties system) throws Exception {
        GozkProcess server = new GozkProcess(Files.createTempDirectory("gozk-"));
        try {
            server.launch(config, system);
            server.await(server::findAddress);
            if (config.stringPropertyNames().stream().noneMatch(key -> key.startsWith("server."))) {
                server.await(server::isServing);
            }
            return server;
        } catch (Exception e) {
            server.kill();
            throw e;
        }
    }

    private synchronized void launch(Properties config, Properties system) throws IOException {
        Path file = directory.resolve("zoo.cfg");
        try (OutputStream out = Files.newOutputStream(file)) {
            config.store(out, null);
        }
        String binary = system.getProperty("gozk.binary", System.getenv().getOrDefault("GOZK", "gozk"));
        ProcessBuilder builder = new ProcessBuilder(binary, "server", "--exit-with-parent", file.toString());
        builder.redirectErrorStream(true).redirectOutput(logFile());
        builder.environment().remove("SERVER_JVMFLAGS");
        builder.environment().put("JVMFLAGS", flags(system));
        Runtime.getRuntime().addShutdownHook(exitHook);
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new IOException(
                    "cannot run " + binary + "; put gozk on the PATH, or name it in GOZK or -Dgozk.binary", e);
        }
    }

    /** The system properties that an embedded server would read, quoted as a shell does. */
    private static String flags(Properties system) {
        return system.stringPropertyNames().stream()
                .filter(name -> SERVER_PROPERTY.matcher(name).matches())
                .map(name -> "-D" + name + "=" + system.getProperty(name))
                .map(flag -> "'" + flag.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" "));
    }

    private void await(Callable<Boolean> ready) throws Exception {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!ready.call()) {
            if (!process.isAlive()) {
                throw new IOException("gozk exited with status " + process.exitValue() + ":\n" + log());
            }
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("gozk is not ready after " + PATIENCE_SECONDS + " s:\n" + log());
            }
            Thread.sleep(2);
        }
    }

    private boolean findAddress() throws IOException {
        Matcher line = LISTENING.matcher(log());
        if (!line.find()) {
            return false;
        }
        InetAddress bound = InetAddress.getByName(line.group(1));
        host = bound.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : bound;
        port = Integer.parseInt(line.group(2));
        return true;
    }

    private boolean isServing() {
        try (Socket socket = new Socket(host, port);
                Scanner reply = new Scanner(socket.getInputStream(), UTF_8.name())) {
            socket.setSoTimeout((int) TimeUnit.SECONDS.toMillis(PATIENCE_SECONDS));
            socket.getOutputStream().write("srvr".getBytes(UTF_8));
            return reply.findWithinHorizon("Mode: ", 0) != null;
        } catch (IOException e) {
            return false;
        }
    }

    int port() {
        return port;
    }

    synchronized void stop() {
        if (process != null) {
            process.destroy();
            awaitExit();
        }
        kill();
    }

    synchronized void kill() {
        if (process != null) {
            process.destroyForcibly();
            awaitExit();
        }
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException e) {
            LOG.debug("the JVM is exiting");
        }
        removeDirectory();
    }

    /** Outlasts an interrupt, since the port and the data stay taken until the exit. */
    private void awaitExit() {
        boolean interrupted = false;
        while (true) {
            try {
                process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
                break;
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void removeDirectory() {
        try {
            if (logFile().exists()) {
                LOG.info("the server on port {} has ended; its log:\n{}", port, log());
            }
            if (Files.exists(directory)) {
                DirectoryUtils.deleteRecursively(directory.toFile());
            }
        } catch (IOException e) {
            LOG.warn("cannot remove {}", directory, e);
        }
    }

    private File logFile() {
        return directory.resolve("gozk.log").toFile();
    }

    private String log() throws IOException {
        return new String(Files.readAllBytes(logFile().toPath()), UTF_8);
    }
}
