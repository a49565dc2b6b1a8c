import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.IntegerDeserializer;
import org.apache.kafka.common.serialization.IntegerSerializer;

/** Uses a Kafka cluster as each line of input says, and answers with one line. */
public final class KafkaDriver {
    private static final int PARTITIONS = 3;
    private static final int PAUSE_MILLIS = 20;

    private final Map<String, Object> settings;
    private final Admin admin;
    private final AtomicInteger acknowledged = new AtomicInteger();
    private volatile boolean finishing;
    private FutureTask<Integer> production;

    private KafkaDriver(String brokers) {
        settings = Map.of("bootstrap.servers", brokers, "enable.metrics.push", false, "acks", "all",
                "group.id", "readers", "auto.offset.reset", "earliest");
        admin = Admin.create(settings);
    }

    /** Takes the brokers' addresses. */
    public static void main(String[] args) throws IOException, InterruptedException {
        KafkaDriver driver = new KafkaDriver(args[0]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            try {
                System.out.println(driver.answer(line.split(" ")));
            } catch (ExecutionException e) {
                System.out.println(e.getMessage().replace('\n', ' '));
            }
        }
    }

    private String answer(String[] words) throws ExecutionException, InterruptedException {
        switch (words[0]) {
            case "create":
                admin.createTopics(List.of(new NewTopic(words[1], PARTITIONS, Short.parseShort(words[2])))).all().get();
                return "ok";
            case "replicas":
                return replicasInSync(words[1]);
            case "produce":
                production = new FutureTask<>(() -> produce(words[1]));
                new Thread(production).start();
                return "ok";
            case "acknowledged":
                return String.valueOf(production.isDone() ? production.get() : acknowledged.get());
            case "finish":
                finishing = true;
                return production.get().toString();
            case "consume":
                return consume(words[1]);
            default:
                throw new IllegalArgumentException("no such command: " + words[0]);
        }
    }

    private String replicasInSync(String topic) throws ExecutionException, InterruptedException {
        return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().stream()
                .flatMap(partition -> partition.isr().stream())
                .map(broker -> broker.idString()).distinct().sorted().collect(Collectors.joining(" "));
    }

    /** Deals 0, 1, 2 and so on to the partitions in turn. */
    private int produce(String topic) throws ExecutionException, InterruptedException {
        try (var producer = new KafkaProducer<>(settings, new IntegerSerializer(), new IntegerSerializer())) {
            for (int n = 0; !finishing; n = acknowledged.incrementAndGet()) {
                producer.send(new ProducerRecord<>(topic, n % PARTITIONS, n, n)).get();
                Thread.sleep(PAUSE_MILLIS);
            }
        }
        return acknowledged.get();
    }

    /** Reads as a group, and stops at a message that is repeated or follows a gap. */
    private String consume(String topic) {
        int[] seen = new int[PARTITIONS];
        int total = 0;
        try (var consumer = new KafkaConsumer<>(settings, new IntegerDeserializer(), new IntegerDeserializer())) {
            consumer.subscribe(List.of(topic));
            while (total < acknowledged.get()) {
                for (ConsumerRecord<Integer, Integer> message : consumer.poll(Duration.ofSeconds(1))) {
                    int expected = seen[message.partition()]++ * PARTITIONS + message.partition();
                    if (message.value() != expected) {
                        return message.value() + " in place of " + expected;
                    }
                    total++;
                }
            }
        }
        return total + " in order";
    }
}
