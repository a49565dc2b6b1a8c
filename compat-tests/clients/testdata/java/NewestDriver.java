import java.io.IOException;
import java.util.List;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** Adds the requests that came after ZooKeeper 3.3. */
public final class NewestDriver extends Driver {
    /** Takes a connect string. */
    public static void main(String[] args) throws IOException, InterruptedException {
        new NewestDriver().serve(args[0]);
    }

    @Override
    String answer(ZooKeeper zk, String[] words) throws KeeperException, InterruptedException {
        switch (words[0]) {
            case "multi":
                Op create = Op.create(words[1] + "/multi", null, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
                zk.multi(List.of(create, Op.check(words[1], Integer.parseInt(words[2]))));
                return "ok";
            case "multiread":
                List<OpResult> results = zk.multi(List.of(Op.getData(words[1]), Op.getData(words[2])));
                return describe(results.get(0)) + " " + describe(results.get(1));
            case "ttl":
                Stat stat = new Stat();
                String path = zk.create(words[1], bytes("x"), ZooDefs.Ids.OPEN_ACL_UNSAFE,
                        CreateMode.PERSISTENT_WITH_TTL, stat, Long.parseLong(words[2]));
                return path + " " + stat.getDataLength();
            case "count":
                return String.valueOf(zk.getAllChildrenNumber(words[1]));
            case "ephemerals":
                return sorted(zk.getEphemerals(words[1]).stream());
            case "whoami":
                return sorted(zk.whoAmI().stream().map(who -> who.getAuthScheme() + ":" + who.getUser()));
            case "sync":
                zk.sync(words[1]);
                return "ok";
            case "addwatch":
                zk.addWatch(words[1], AddWatchMode.PERSISTENT_RECURSIVE);
                return "ok";
            case "unwatch":
                zk.removeAllWatches(words[1], Watcher.WatcherType.Any, false);
                return "ok";
            default:
                return super.answer(zk, words);
        }
    }

    private static String describe(OpResult result) {
        if (result instanceof OpResult.ErrorResult error) {
            return "error " + error.getErr();
        }
        return text(((OpResult.GetDataResult) result).getData());
    }
}
