import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.FutureTask;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.ProducerInfo;
import org.apache.activemq.command.RemoveInfo;

/** The same advisories, as a real broker sent them over OpenWire and over STOMP. */
final class Tape {
    static final String STOMP_SUBSCRIPTION = "\nsubscription:tape\n";

    private static final String ALL = "ActiveMQ.Advisory.>";
    private static final String MASTER = "ActiveMQ.Advisory.MasterBroker"; // greets each watcher
    private static final ActiveMQTopic END = new ActiveMQTopic("ActiveMQ.Advisory.EndOfTape");

    final List<ActiveMQMessage> advisories = new ArrayList<>();
    final int destinations;
    final String stompFrames;

    Tape(String url, URI stompUrl, Traffic traffic) throws Exception {
        destinations = traffic.visits;
        var factory = new ActiveMQConnectionFactory(url);
        factory.setWatchTopicAdvisories(false);
        // Both watchers connect before either subscribes, so that neither records the other.
        try (Connection connection = factory.createConnection();
                Socket stomp = new Socket(stompUrl.getHost(), stompUrl.getPort())) {
            connection.start();
            stomp.setSoTimeout(30_000);
            InputStream input = new BufferedInputStream(stomp.getInputStream());
            for (String frame : List.of(
                    "CONNECT\naccept-version:1.2\nhost:localhost",
                    "SUBSCRIBE\nid:tape\nreceipt:1\ndestination:/topic/" + ALL)) {
                stomp.getOutputStream().write(StompReplay.bytes(frame + "\n\n\0"));
                while (StompReplay.readFrame(input).contains(MASTER)) {
                    // The answer is yet to come.
                }
            }
            var rendered = new FutureTask<>(() -> readStomp(input));
            new Thread(rendered).start();

            Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
            MessageConsumer watcher = session.createConsumer(session.createTopic(ALL));
            traffic.run();
            session.createProducer(null).send(END, session.createTextMessage(""));
            while (true) {
                var advisory = (ActiveMQMessage) Objects.requireNonNull(watcher.receive(30_000));
                if (advisory.getDestination().equals(END)) {
                    break;
                }
                if (!advisory.getDestination().getPhysicalName().equals(MASTER)) {
                    advisories.add(advisory);
                }
            }
            stompFrames = rendered.get();
        }
    }

    private static String readStomp(InputStream input) throws IOException {
        var frames = new StringBuilder();
        for (String frame; !(frame = StompReplay.readFrame(input)).contains(END.getPhysicalName()); ) {
            if (!frame.contains(MASTER)) {
                frames.append(frame).append("\0\n");
            }
        }
        return frames.toString();
    }

    /** What a plain consumer adds up over the tape. */
    long checksum() throws Exception {
        long total = 0;
        for (ActiveMQMessage advisory : advisories) {
            total += Client.weighAdvisory((ActiveMQMessage) advisory.copy());
        }
        return total;
    }

    /** The lengths of what each event is about, a client id or a destination, stops included. */
    long eventChecksum() {
        Map<DataStructure, Integer> starts = new HashMap<>();
        long total = 0;
        for (ActiveMQMessage advisory : advisories) {
            DataStructure structure = advisory.getDataStructure();
            if (structure instanceof RemoveInfo stop) {
                total += starts.remove(stop.getObjectId());
                continue;
            }
            int length = structure instanceof ConnectionInfo info
                    ? info.getClientId().length()
                    : Client.destinationIn(structure).getPhysicalName().length();
            total += length;
            if (structure instanceof ConnectionInfo info) {
                starts.put(info.getConnectionId(), length);
            } else if (structure instanceof ConsumerInfo info) {
                starts.put(info.getConsumerId(), length);
            } else if (structure instanceof ProducerInfo info) {
                starts.put(info.getProducerId(), length);
            }
        }
        return total;
    }
}
