import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.Function;
import org.apache.activemq.ActiveMQConnectionFactory;

/** The other party of every client: the replay server, and the responder to requests. */
public final class Stage {
    private static volatile Replay newest;

    public static void main(String[] arguments) {
        Job.serve(job -> {
            switch (job.text("action")) {
                case "record" -> record(job);
                case "load" -> newest.load(job.number("destinations"));
                case "play" -> newest.play(job.number("laps"));
                case "respond" -> respond(job.text("url"), job.text("destination"), job.number("size"));
                default -> throw new IllegalArgumentException(job.text("action"));
            }
        });
    }

    private static void record(Job job) throws Exception {
        String url = job.text("url");
        var traffic = new Traffic(url, job.number("seed"), job.number("length"));
        var tape = new Tape(url, URI.create(job.text("stomp")), traffic);
        System.out.println("length=" + tape.advisories.size()
                + "\tchecksum=" + tape.checksum()
                + "\tevent_checksum=" + tape.eventChecksum()
                + "\ttcp=" + listen(channel -> new OpenWireReplay(channel, tape, URI.create(url)))
                + "\tstomp=" + listen(channel -> new StompReplay(channel, tape)));
    }

    private static int listen(Function<SocketChannel, Replay> protocol) throws IOException {
        var server = ServerSocketChannel.open().bind(new InetSocketAddress("127.0.0.1", 0));
        new Thread(() -> {
            try {
                while (true) {
                    newest = protocol.apply(server.accept());
                    new Thread(newest::run).start();
                }
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }).start();
        return server.socket().getLocalPort();
    }

    private static void respond(String url, String queue, int size) throws JMSException {
        String text = "x".repeat(size);
        Connection connection = new ActiveMQConnectionFactory(url).createConnection();
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        MessageProducer producer = session.createProducer(null);
        producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
        session.createConsumer(session.createQueue(queue)).setMessageListener(request -> {
            try {
                Message reply = session.createTextMessage(text);
                reply.setJMSCorrelationID(request.getJMSCorrelationID());
                producer.send(request.getJMSReplyTo(), reply);
            } catch (JMSException error) {
                error.printStackTrace();
            }
        });
        connection.start();
    }
}
