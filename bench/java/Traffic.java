import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;

/**
 * Seeded comings and goings on a real broker, for it to raise advisories about.
 *
 * <p>A visit connects, makes a queue with a producer and about three consumers, passes about four
 * messages, and removes it all again. So about 40% of the advisories are delivered or consumed, 30%
 * are about consumers, and 10% each about producers, connections and destinations.
 */
final class Traffic {
    /** Ends every queue's name. A replay overwrites the digits to get more destinations. */
    static final String SHARD_MARK = ".shard000";

    private static final int VISITS_AT_ONCE = 8;
    private static final int ADVISORIES_PER_VISIT = 20;

    private interface Step {
        void take() throws JMSException;
    }

    final int visits;
    private final ActiveMQConnectionFactory factory;
    private final Random random;
    private final double consumersPerVisit;
    private final int longestWord;

    Traffic(String url, int seed, int advisories) {
        visits = Math.max(1, advisories / ADVISORIES_PER_VISIT);
        factory = new ActiveMQConnectionFactory(url);
        factory.setWatchTopicAdvisories(false);
        random = new Random(new Random(seed).nextLong()); // close seeds start alike otherwise
        consumersPerVisit = 2.5 + random.nextDouble();
        longestWord = 6 + random.nextInt(8);
    }

    void run() throws JMSException {
        List<Visit> active = new ArrayList<>();
        for (int begun = 0; begun < visits || !active.isEmpty(); ) {
            if (begun < visits && active.size() < VISITS_AT_ONCE) {
                active.add(new Visit(begun++));
            }
            Visit visit = active.get(random.nextInt(active.size()));
            visit.steps.remove().take();
            active.removeIf(each -> each.steps.isEmpty());
        }
    }

    private String word() {
        return random.ints(3 + random.nextInt(longestWord - 2), 'a', 'z' + 1)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }

    private int about(double mean) {
        return (int) (mean - 1 + random.nextInt(3) + random.nextDouble());
    }

    private final class Visit {
        final Deque<Step> steps = new ArrayDeque<>();
        private final Deque<MessageConsumer> consumers = new ArrayDeque<>();
        private final ActiveMQConnection connection;
        private final Session session;
        private MessageProducer producer;

        Visit(int number) throws JMSException {
            var queue = new ActiveMQQueue(word() + "." + word() + number + SHARD_MARK);
            connection = (ActiveMQConnection) factory.createConnection();
            connection.setClientID(word() + "-" + number);
            connection.start();
            session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);

            int consumerCount = about(consumersPerVisit);
            steps.add(() -> producer = session.createProducer(queue));
            for (int i = 0; i < consumerCount; i++) {
                String selector = i == 0 ? null : "tenant = '" + word() + "-none'";
                steps.add(() -> consumers.add(session.createConsumer(queue, selector)));
            }
            for (int i = about(7 - consumersPerVisit); i > 0; i--) {
                steps.add(this::send);
                steps.add(() -> Objects.requireNonNull(consumers.getFirst().receive(30_000)));
            }
            for (int i = 0; i < consumerCount; i++) {
                steps.add(() -> consumers.remove().close());
            }
            steps.add(() -> producer.close());
            steps.add(() -> connection.destroyDestination(queue));
            steps.add(connection::close);
        }

        private void send() throws JMSException {
            Message message = session.createTextMessage(word());
            message.setStringProperty("tenant", word());
            for (int i = random.nextInt(4); i > 0; i--) {
                message.setIntProperty("n" + word(), random.nextInt());
            }
            producer.send(message, DeliveryMode.NON_PERSISTENT, Message.DEFAULT_PRIORITY, 0);
        }
    }
}
