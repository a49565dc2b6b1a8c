import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** Answers the commands in doc.go with the API of ZooKeeper 3.3. */
public class Driver {
    private static final int SESSION_MILLIS = 40_000;

    private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

    /** Takes a connect string. */
    public static void main(String[] args) throws IOException, InterruptedException {
        new Driver().serve(args[0]);
    }

    final void serve(String hosts) throws IOException, InterruptedException {
        ZooKeeper zk = new ZooKeeper(hosts, SESSION_MILLIS, this::note);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            try {
                System.out.println(answer(zk, line.split(" ")));
            } catch (KeeperException e) {
                System.out.println("error " + e.code().intValue());
            }
        }
    }

    private void note(WatchedEvent event) {
        if (event.getState() == Watcher.Event.KeeperState.Expired) {
            events.add("expired");
        } else if (event.getType() != Watcher.Event.EventType.None) {
            events.add(event.getType().getIntValue() + " " + event.getPath());
        }
    }

    String answer(ZooKeeper zk, String[] words) throws KeeperException, InterruptedException {
        boolean watch = "watch".equals(words[words.length - 1]);
        Stat stat = new Stat();
        switch (words[0]) {
            case "create":
                CreateMode mode = CreateMode.fromFlag(Integer.parseInt(words[3]));
                return zk.create(words[1], bytes(words[2]), ZooDefs.Ids.OPEN_ACL_UNSAFE, mode);
            case "get":
                return text(zk.getData(words[1], watch, stat)) + " " + stat.getVersion() + " " + stat.getNumChildren();
            case "exists":
                return String.valueOf(zk.exists(words[1], watch) != null);
            case "children":
                return sorted(zk.getChildren(words[1], watch).stream());
            case "set":
                return String.valueOf(zk.setData(words[1], bytes(words[2]), Integer.parseInt(words[3])).getVersion());
            case "delete":
                zk.delete(words[1], Integer.parseInt(words[2]));
                return "ok";
            case "auth":
                zk.addAuthInfo("digest", bytes(words[1]));
                return "ok";
            case "protect":
                zk.setACL(words[1], ZooDefs.Ids.CREATOR_ALL_ACL, -1);
                return sorted(zk.getACL(words[1], stat).stream()
                        .map(acl -> acl.getId().getScheme() + ":" + acl.getId().getId() + ":" + acl.getPerms()));
            case "event":
                return events.take();
            case "session":
                return Long.toHexString(zk.getSessionId()) + " " + HexFormat.of().formatHex(zk.getSessionPasswd());
            case "close":
                zk.close();
                return "ok";
            default:
                throw new IllegalArgumentException("no such command: " + words[0]);
        }
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }

    static String sorted(Stream<String> words) {
        return words.sorted().collect(Collectors.joining(" "));
    }
}
