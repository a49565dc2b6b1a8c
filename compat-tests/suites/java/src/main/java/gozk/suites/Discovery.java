package gozk.suites;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.apache.curator.utils.CloseableUtils;
import org.apache.curator.x.discovery.ServiceCache;
import org.apache.curator.x.discovery.ServiceDiscovery;
import org.apache.curator.x.discovery.ServiceDiscoveryBuilder;
import org.apache.curator.x.discovery.ServiceInstance;
import org.apache.curator.x.discovery.ServiceProvider;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Curator's service discovery, whose own tests are not published. */
final class Discovery {
    private static final String SERVICE = "hello";
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int LONG_SESSION_MS = 600_000;
    /** Each class has a network of its own, and no outgoing connection takes a port this low. */
    private static final int PORT = 11_000;

    private final Deque<Closeable> opened = new ArrayDeque<>();
    private TestingServer server;
    private ServiceDiscovery<String> consumer;
    private ServiceCache<String> cache;

    @BeforeEach
    void startConsumer() throws Exception {
        int tickMs = LONG_SESSION_MS / 20;
        server = closeLater(new TestingServer(new InstanceSpec(null, PORT, -1, -1, true, -1, tickMs, 0), true));
        consumer = discovery(client());
        cache = closeLater(consumer.serviceCacheBuilder().name(SERVICE).build());
        cache.start();
    }

    @AfterEach
    void closeAll() {
        opened.forEach(CloseableUtils::closeQuietly);
    }

    @Test
    void consumersFollowRegistrations() throws Exception {
        ServiceDiscovery<String> first = discovery(client());
        ServiceDiscovery<String> second = discovery(client());
        first.registerService(instance("a", "v1"));
        second.registerService(instance("b", "v1"));
        expect(cache::getInstances, "a=v1", "b=v1");
        expect(() -> consumer.queryForInstances(SERVICE), "a=v1", "b=v1");
        assertThat(consumer.queryForNames()).containsExactly(SERVICE);

        ServiceProvider<String> roundRobin = closeLater(consumer.serviceProviderBuilder().serviceName(SERVICE).build());
        roundRobin.start();
        expect(() -> List.of(roundRobin.getInstance(), roundRobin.getInstance()), "a=v1", "b=v1");

        first.updateService(instance("a", "v2"));
        expect(cache::getInstances, "a=v2", "b=v1");
        second.unregisterService(instance("b", "v1"));
        expect(cache::getInstances, "a=v2");
        expect(roundRobin::getAllInstances, "a=v2");
    }

    @Test
    void providerDropsOutWithItsSession() throws Exception {
        CuratorFramework doomed = client();
        unstarted(doomed).registerService(instance("a", "v1")); // never closed, so it never unregisters
        discovery(client()).registerService(instance("b", "v1"));
        expect(cache::getInstances, "a=v1", "b=v1");
        doomed.close();
        expect(cache::getInstances, "b=v1");
    }

    @Test
    void registrationsAndWatchesSurviveRestart() throws Exception {
        CuratorFramework client = client();
        ServiceDiscovery<String> provider = discovery(client);
        provider.registerService(instance("a", "v1"));
        expect(cache::getInstances, "a=v1");
        ZooKeeper session = client.getZookeeperClient().getZooKeeper();

        server.restart();
        provider.registerService(instance("b", "v1"));
        expect(cache::getInstances, "a=v1", "b=v1");
        assertThat(client.checkExists().forPath("/services/hello/a").getEphemeralOwner())
                .isEqualTo(session.getSessionId());
    }

    private static void expect(Callable<Collection<ServiceInstance<String>>> instances, String... wanted) {
        await().atMost(PATIENCE).untilAsserted(() -> assertThat(instances.call())
                .map(instance -> instance.getId() + "=" + instance.getPayload())
                .containsExactlyInAnyOrder(wanted));
    }

    private static ServiceInstance<String> instance(String id, String payload) throws Exception {
        return ServiceInstance.<String>builder().name(SERVICE).id(id).address("127.0.0.1").payload(payload).build();
    }

    private CuratorFramework client() {
        CuratorFramework client = closeLater(CuratorFrameworkFactory.newClient(
                server.getConnectString(), LONG_SESSION_MS, (int) PATIENCE.toMillis(), new RetryForever(50)));
        client.start();
        return client;
    }

    private static ServiceDiscovery<String> unstarted(CuratorFramework client) {
        return ServiceDiscoveryBuilder.builder(String.class).client(client).basePath("/services").build();
    }

    private ServiceDiscovery<String> discovery(CuratorFramework client) throws Exception {
        ServiceDiscovery<String> discovery = closeLater(unstarted(client));
        discovery.start();
        return discovery;
    }

    private <T extends Closeable> T closeLater(T resource) {
        opened.push(resource);
        return resource;
    }
}
