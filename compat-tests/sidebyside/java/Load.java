import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.ZooKeeper;

/** Answers each line, "get|set|lock HOSTS MILLISECONDS", with a rate. A wrong reply ends the process. */
public final class Load {
    private static final int SESSIONS = 8;
    private static final int IN_FLIGHT = 64;

    private final Map<String, List<CuratorFramework>> clients = new HashMap<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final LongAdder done = new LongAdder();
    private final String dir;
    private final int znodes;
    private final int waiters;
    private long deadline;

    private Load(String[] args) {
        dir = args[0];
        znodes = Integer.parseInt(args[1]);
        waiters = Integer.parseInt(args[2]);
    }

    public static void main(String[] args) throws Exception {
        Thread.currentThread().setUncaughtExceptionHandler((thread, e) -> require(false, e));
        Load load = new Load(args);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] words = line.split(" ");
            System.out.println(load.rate(words[0], words[1], Long.parseLong(words[2])));
        }
        System.exit(0);
    }

    private static void require(boolean right, Object otherwise) {
        if (!right) {
            System.err.println("Load: " + otherwise);
            System.exit(1);
        }
    }

    private double rate(String workload, String hosts, long millis) throws Exception {
        boolean lock = workload.equals("lock");
        List<CuratorFramework> sessions = connect(hosts, lock ? waiters : SESSIONS);
        byte[] value = sessions.get(0).getData().forPath(dir + "/0");
        AtomicBoolean held = new AtomicBoolean();
        List<Callable<Void>> tasks = new ArrayList<>();
        for (CuratorFramework client : sessions) {
            ZooKeeper zk = client.getZookeeperClient().getZooKeeper();
            tasks.add(() -> lock ? takeTurns(client, held) : pipeline(zk, workload.equals("set"), value));
        }
        done.reset();
        long begin = System.nanoTime();
        deadline = begin + millis * 1_000_000;
        for (Future<Void> task : threads.invokeAll(tasks)) {
            task.get();
        }
        return done.sum() * 1e9 / (System.nanoTime() - begin);
    }

    /** Keeps the sessions for later rounds. Each has seen every earlier write. */
    private List<CuratorFramework> connect(String hosts, int count) throws Exception {
        List<CuratorFramework> open = clients.computeIfAbsent(hosts, key -> new ArrayList<>());
        String[] each = hosts.split(",");
        while (open.size() < count) {
            CuratorFramework client = CuratorFrameworkFactory.builder().connectString(each[open.size() % each.length])
                .ensembleTracker(false).retryPolicy(new RetryNTimes(0, 0)).build();
            client.start();
            client.blockUntilConnected();
            client.getZookeeperClient().getZooKeeper().sync(dir);
            open.add(client);
        }
        return open.subList(0, count);
    }

    private Void takeTurns(CuratorFramework client, AtomicBoolean held) throws Exception {
        InterProcessMutex mutex = new InterProcessMutex(client, dir + "/0");
        do {
            mutex.acquire();
            require(held.compareAndSet(false, true), "two clients hold the lock");
            done.increment();
            held.set(false);
            mutex.release();
        } while (System.nanoTime() - deadline < 0);
        return null;
    }

    private Void pipeline(ZooKeeper zk, boolean set, byte[] value) throws InterruptedException {
        CountDownLatch ended = new CountDownLatch(IN_FLIGHT);
        for (int i = 0; i < IN_FLIGHT; i++) {
            new Chain(zk, set, value, ended).send();
        }
        ended.await();
        return null;
    }

    /** Sends a request for each reply, until the deadline. */
    private final class Chain {
        private final ZooKeeper zk;
        private final boolean set;
        private final byte[] value;
        private final CountDownLatch ended;

        Chain(ZooKeeper zk, boolean set, byte[] value, CountDownLatch ended) {
            this.zk = zk;
            this.set = set;
            this.value = value;
            this.ended = ended;
        }

        void send() {
            String path = dir + "/" + ThreadLocalRandom.current().nextInt(znodes);
            if (set) {
                zk.setData(path, value, -1,
                    (code, p, c, stat) -> answered(code == 0 && stat.getDataLength() == value.length), null);
            } else {
                zk.getData(path, false,
                    (code, p, c, data, stat) -> answered(code == 0 && Arrays.equals(data, value)), null);
            }
        }

        private void answered(boolean right) {
            require(right, "a wrong reply");
            done.increment();
            if (System.nanoTime() - deadline < 0) {
                send();
            } else {
                ended.countDown();
            }
        }
    }
}
