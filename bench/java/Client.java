import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TextMessage;
import java.io.FileInputStream;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.DestinationInfo;
import org.apache.activemq.command.ProducerInfo;

/** The driver of Apache's Java client. Its tuning comes in the URL. */
public final class Client {
    private final Job job;
    private final Session session;
    private final int count;

    private Client(Job job, Session session) {
        this.job = job;
        this.session = session;
        this.count = job.number("count");
    }

    public static void main(String[] arguments) {
        Job.serve(Client::run);
    }

    private static void run(Job job) throws Exception {
        if (!job.text("ca").isEmpty()) {
            trust(job.text("ca"));
        }
        String action = job.text("action");
        try (Connection connection = new ActiveMQConnectionFactory(job.text("url")).createConnection()) {
            ((ActiveMQConnection) connection).setUseCompression(job.number("compress") != 0);
            connection.start();
            boolean transacted = action.equals("send_many");
            var client = new Client(job, connection.createSession(transacted, Session.AUTO_ACKNOWLEDGE));
            switch (action) {
                case "replay" -> client.replay();
                case "drain" -> client.drain();
                case "send", "send_many" -> client.send();
                case "request" -> client.request();
                default -> throw new IllegalArgumentException(action);
            }
        }
    }

    private void replay() throws Exception {
        Tally tally = new Tally(count) {
            @Override
            int weigh(Message message) throws JMSException {
                return weighAdvisory((ActiveMQMessage) message);
            }
        };
        session.createConsumer(session.createTopic(job.text("destination"))).setMessageListener(tally);
        job.start();
        job.stop(tally.total.get(), "");
    }

    private void drain() throws Exception {
        Tally tally = new Tally(count) {
            @Override
            int weigh(Message message) throws JMSException {
                return bodyLength(message) + message.getIntProperty("seq");
            }
        };
        job.start();
        session.createConsumer(session.createQueue(job.text("destination"))).setMessageListener(tally);
        job.stop(tally.total.get(), "");
    }

    private void send() throws Exception {
        boolean transacted = session.getTransacted();
        MessageProducer producer = producer(transacted);
        String text = text();
        String[] entries = names("k", job.number("entries"));
        String[] properties = names("p", job.number("properties") - 1);
        String[] values = names("value-", properties.length);
        int batch = job.number("batch");
        job.start();
        for (int seq = 0; seq < count; seq++) {
            Message message = entries.length == 0 ? session.createTextMessage(text) : map(entries, text);
            for (int i = 0; i < properties.length; i++) {
                message.setStringProperty(properties[i], values[i]);
            }
            message.setIntProperty("seq", seq - seq % batch);
            producer.send(message);
            if (transacted && (seq + 1) % batch == 0) {
                session.commit();
            }
        }
        if (!transacted) {
            session.createTemporaryQueue(); // answered only after every send before it
        }
        job.stop(0, "");
    }

    private void request() throws Exception {
        MessageProducer producer = producer(false);
        TemporaryQueue replyQueue = session.createTemporaryQueue();
        MessageConsumer replies = session.createConsumer(replyQueue);
        String text = text();
        long[] nanos = new long[count];
        long total = 0;
        job.start();
        for (int i = 0; i < count; i++) {
            long before = System.nanoTime();
            Message request = session.createTextMessage(text);
            request.setJMSReplyTo(replyQueue);
            request.setJMSCorrelationID(Integer.toString(i));
            producer.send(request);
            total += bodyLength(replies.receive());
            nanos[i] = System.nanoTime() - before;
        }
        Arrays.sort(nanos);
        job.stop(total, "\tp50=" + nanos[count / 2] / 1e9 + "\tp99=" + nanos[count * 99 / 100] / 1e9);
    }

    static int weighAdvisory(ActiveMQMessage message) throws JMSException {
        ActiveMQDestination destination = destinationIn(message.getDataStructure());
        return message.getStringProperty("originBrokerName").length()
                + (destination == null ? 0 : destination.getPhysicalName().length());
    }

    static ActiveMQDestination destinationIn(DataStructure structure) {
        if (structure instanceof ActiveMQMessage message) {
            return message.getDestination();
        } else if (structure instanceof ConsumerInfo info) {
            return info.getDestination();
        } else if (structure instanceof ProducerInfo info) {
            return info.getDestination();
        } else if (structure instanceof DestinationInfo info) {
            return info.getDestination();
        }
        return null;
    }

    private static int bodyLength(Message message) throws JMSException {
        if (!(message instanceof MapMessage map)) {
            return ((TextMessage) message).getText().length();
        }
        int entries = 0;
        for (Enumeration<?> names = map.getMapNames(); names.hasMoreElements(); ) {
            entries += map.getString((String) names.nextElement()) == null ? 0 : 1;
        }
        return entries;
    }

    private MessageProducer producer(boolean persistent) throws JMSException {
        MessageProducer producer = session.createProducer(session.createQueue(job.text("destination")));
        producer.setDeliveryMode(persistent ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
        return producer;
    }

    private String text() {
        return job.text("text").repeat(job.number("repeats"));
    }

    private Message map(String[] entries, String value) throws JMSException {
        MapMessage message = session.createMapMessage();
        for (String entry : entries) {
            message.setString(entry, value);
        }
        return message;
    }

    private static String[] names(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toArray(String[]::new);
    }

    private static void trust(String pemFile) throws Exception {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null);
        try (var pem = new FileInputStream(pemFile)) {
            store.setCertificateEntry("ca", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        SSLContext.setDefault(context);
    }

    /** Adds up the weights of a number of messages. */
    private abstract static class Tally implements MessageListener {
        final CompletableFuture<Long> total = new CompletableFuture<>();
        private long sum;
        private int left;

        Tally(int count) {
            left = count;
        }

        abstract int weigh(Message message) throws JMSException;

        @Override
        public void onMessage(Message message) {
            try {
                sum += weigh(message);
            } catch (JMSException error) {
                total.completeExceptionally(error);
            }
            if (--left == 0) {
                total.complete(sum);
            }
        }
    }
}
