package gozk.suites;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.test.FailedServerStartException;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingCluster;
import org.apache.curator.test.TestingServer;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.client.FourLetterWordMain;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The jar that starts gozk. */
final class Adapter {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    /** Each class has a network of its own, and no outgoing connection takes a port this low. */
    private static final int PORT = 11_000;

    private final Properties original = (Properties) System.getProperties().clone();
    private final File temporary = new File(System.getProperty("java.io.tmpdir"));

    @AfterEach
    void nothingIsLeft() {
        System.setProperties(original);
        assertThat(ProcessHandle.current().children()).isEmpty();
        assertThat(temporary.list()).noneMatch(name -> name.startsWith("gozk-"));
    }

    @Test
    void serverIsGozkAndServesAtOnce() throws Exception {
        try (TestingServer server = new TestingServer()) {
            assertThat(ask(server.getPort(), "srvr")).contains("-gozk", "Mode: standalone");
        }
    }

    @Test
    void settingsReachTheServer() throws Exception {
        String root = "it's a \"root\" \\:secret";
        String digest = DigestAuthenticationProvider.generateDigest(root);
        System.setProperty("zookeeper.DigestAuthenticationProvider.superDigest", digest);
        try (TestingServer server = new TestingServer(spec(1, Map.of("maxSessionTimeout", 123_456)), true);
                CuratorFramework client = builder(server.getConnectString())
                        .authorization("digest", root.getBytes("UTF-8"))
                        .build()) {
            assertThat(ask(server.getPort(), "conf")).contains("maxSessionTimeout=123456");
            client.start();
            ACL readOnly = new ACL(ZooDefs.Perms.READ, new Id("world", "anyone"));
            client.create().withACL(List.of(readOnly)).forPath("/read-only");
            assertThat(client.setData().forPath("/read-only").getVersion()).isEqualTo(1);
        }
    }

    @Test
    void clusterOutlivesItsLeader() throws Exception {
        List<InstanceSpec> specs = IntStream.rangeClosed(1, 3).mapToObj(id -> spec(id, Map.of())).toList();
        try (TestingCluster cluster = new TestingCluster(specs);
                CuratorFramework client = builder(cluster.getConnectString()).build()) {
            cluster.start();
            client.start();
            client.create().idempotent().forPath("/before");
            InstanceSpec leader = await().atMost(PATIENCE).until(() -> leaderOf(specs), spec -> spec != null);
            assertThat(cluster.killServer(leader)).isTrue();
            assertThat(ProcessHandle.current().children()).hasSize(2);
            client.create().idempotent().forPath("/after");

            assertThat(cluster.restartServer(leader)).isTrue();
            try (CuratorFramework reader = builder("127.0.0.1:" + leader.getPort()).build()) {
                reader.start();
                assertThat(reader.getChildren().forPath("/")).contains("before", "after");
            }
        }
    }

    @Test
    void portInUseIsNamed() throws Exception {
        try (ServerSocket taken = new ServerSocket(PORT)) {
            expectFailure(new TestingServer(taken.getLocalPort(), false), PORT + ": bind: address already in use");
        }
    }

    @Test
    void badSettingIsNamed() throws Exception {
        expectFailure(new TestingServer(spec(1, Map.of("tickTime", "soon")), false), "tickTime");
    }

    @Test
    void missingBinaryIsNamed() throws Exception {
        System.setProperty("gozk.binary", new File(temporary, "absent").getPath());
        expectFailure(new TestingServer(false), "absent; put gozk on the PATH");
    }

    private static void expectFailure(TestingServer server, String message) throws Exception {
        try (server) {
            assertThatThrownBy(server::start)
                    .isInstanceOf(FailedServerStartException.class)
                    .hasMessageContaining(message);
        }
    }

    private static InstanceSpec spec(int id, Map<String, Object> properties) {
        int port = PORT + 3 * id;
        return new InstanceSpec(null, port, port + 1, port + 2, true, id, 2000, 0, properties, "127.0.0.1");
    }

    private static CuratorFrameworkFactory.Builder builder(String servers) {
        return CuratorFrameworkFactory.builder()
                .connectString(servers)
                .ensembleTracker(false)
                .retryPolicy(new RetryForever(50));
    }

    private static InstanceSpec leaderOf(List<InstanceSpec> specs) throws Exception {
        for (InstanceSpec spec : specs) {
            if (ask(spec.getPort(), "srvr").contains("Mode: leader")) {
                return spec;
            }
        }
        return null;
    }

    private static String ask(int port, String word) throws Exception {
        return FourLetterWordMain.send4LetterWord("127.0.0.1", port, word, false, (int) PATIENCE.toMillis());
    }
}
