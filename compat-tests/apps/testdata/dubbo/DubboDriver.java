import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.dubbo.config.ApplicationConfig;
import org.apache.dubbo.config.ProtocolConfig;
import org.apache.dubbo.config.ReferenceConfig;
import org.apache.dubbo.config.RegistryConfig;
import org.apache.dubbo.config.ServiceConfig;
import org.apache.dubbo.config.bootstrap.DubboBootstrap;
import org.apache.dubbo.rpc.cluster.ClusterInvoker;

/** A Dubbo provider, or a consumer that calls without end and answers each line of input. */
public final class DubboDriver {
    private static final int PATIENCE_MILLIS = 60_000;
    private static final int CALL_MILLIS = 3_000;
    private static final int SESSION_MILLIS = 12_000;
    private static final int PAUSE_MILLIS = 20;
    private static final int SAMPLE = 20;

    /** The service. */
    public interface Greeter {
        /** Returns the port of the provider that answers. */
        int port();
    }

    private DubboDriver() {
    }

    /** Takes a connect string and, for a provider, its port. */
    public static void main(String[] args) throws IOException, InterruptedException {
        RegistryConfig registry = new RegistryConfig("zookeeper://" + args[0].replaceFirst(",", "?backup="));
        registry.setTimeout(PATIENCE_MILLIS);
        registry.setParameters(Map.of("session", String.valueOf(SESSION_MILLIS)));
        DubboBootstrap dubbo = DubboBootstrap.getInstance().registry(registry);
        if (args.length > 1) {
            provide(dubbo.application(application("greeters")), Integer.parseInt(args[1]));
        } else {
            consume(dubbo.application(application("caller")));
        }
    }

    private static ApplicationConfig application(String name) {
        ApplicationConfig application = new ApplicationConfig(name);
        application.setQosEnable(false);
        application.setEnableFileCache(false);
        application.setLogger("slf4j");
        return application;
    }

    private static void provide(DubboBootstrap dubbo, int port) {
        ServiceConfig<Greeter> service = new ServiceConfig<>();
        service.setInterface(Greeter.class);
        service.setRef(new Provider(port));
        dubbo.protocol(new ProtocolConfig("dubbo", port)).service(service).start().await();
    }

    /** Answers with its port. */
    public record Provider(int port) implements Greeter {
    }

    private static void consume(DubboBootstrap dubbo) throws IOException, InterruptedException {
        ReferenceConfig<Greeter> reference = new ReferenceConfig<>();
        reference.setInterface(Greeter.class);
        reference.setLoadbalance("roundrobin");
        // A call in flight to a provider that dies can wait out its timeout before it goes to the other.
        reference.setTimeout(CALL_MILLIS);
        reference.setRetries(PATIENCE_MILLIS / CALL_MILLIS);
        dubbo.reference(reference).start();
        Greeter greeter = reference.get();
        AtomicInteger calls = new AtomicInteger();
        // The first call that fails ends the series.
        Future<?> calling = Executors.newSingleThreadScheduledExecutor().scheduleWithFixedDelay(() -> {
            greeter.port();
            calls.incrementAndGet();
        }, 0, PAUSE_MILLIS, TimeUnit.MILLISECONDS);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            System.out.println(switch (line) {
                case "calls" -> calling.isDone() ? failure(calling) : calls.toString();
                case "answering" -> list(Stream.generate(greeter::port).limit(SAMPLE));
                case "known" -> known(reference);
                default -> throw new IllegalArgumentException("no such command: " + line);
            });
        }
    }

    @SuppressWarnings("deprecation") // nothing else shows what the registry has told the consumer
    private static String known(ReferenceConfig<Greeter> reference) {
        ClusterInvoker<?> cluster = (ClusterInvoker<?>) reference.getInvoker();
        return list(cluster.getDirectory().getAllInvokers().stream().map(provider -> provider.getUrl().getPort()));
    }

    private static String failure(Future<?> calling) throws InterruptedException {
        try {
            return String.valueOf(calling.get());
        } catch (ExecutionException e) {
            return e.getMessage().replace('\n', ' ');
        }
    }

    private static String list(Stream<Integer> ports) {
        return ports.distinct().sorted().map(String::valueOf).collect(Collectors.joining(" "));
    }
}
