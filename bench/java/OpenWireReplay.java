import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.Command;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.KeepAliveInfo;
import org.apache.activemq.command.MessageDispatch;
import org.apache.activemq.command.MessagePull;
import org.apache.activemq.command.ProducerAck;
import org.apache.activemq.command.ProducerId;
import org.apache.activemq.command.ProducerInfo;
import org.apache.activemq.command.RemoveInfo;
import org.apache.activemq.command.Response;
import org.apache.activemq.command.WireFormatInfo;
import org.apache.activemq.filter.DestinationFilter;
import org.apache.activemq.openwire.OpenWireFormat;
import org.apache.activemq.openwire.OpenWireFormatFactory;
import org.apache.activemq.transport.DefaultTransportListener;
import org.apache.activemq.transport.Transport;
import org.apache.activemq.transport.TransportFactory;

/**
 * The replay for an OpenWire client.
 *
 * <p>Commands are passed to a real broker, which answers them, so a client sets itself up exactly as
 * it would live. Acknowledgements and sent messages stop here, and prefetch limits are ignored.
 * Once the tape is loaded, so are pulls: amqfast measures its backlog with them, and would rightly
 * report a gap on finding more in flight than its prefetch.
 */
final class OpenWireReplay extends Replay {
    /** The consumers of this topic share the tape. Without any, subscriptions are matched by name. */
    static final String TOPIC = "ActiveMQ.Advisory.Replay";

    private final URI brokerUrl;
    private final List<ConsumerInfo> consumers = new CopyOnWriteArrayList<>();
    private final Set<ProducerId> windowed = new HashSet<>();
    private WireFormatInfo clientOffer;
    private OpenWireFormat answers;
    private volatile boolean loaded;

    OpenWireReplay(SocketChannel channel, Tape tape, URI brokerUrl) {
        super(channel, tape);
        this.brokerUrl = brokerUrl;
    }

    @Override
    void converse(DataInputStream input) throws Exception {
        OpenWireFormat opening = unnegotiated();
        send(opening, opening.getPreferedWireFormatInfo());
        clientOffer = (WireFormatInfo) opening.unmarshal(input);
        answers = negotiated();
        OpenWireFormat commands = negotiated();

        Transport broker = TransportFactory.compositeConnect(brokerUrl);
        broker.setTransportListener(new DefaultTransportListener() {
            @Override
            public void onCommand(Object command) {
                if (!(command instanceof WireFormatInfo || command instanceof KeepAliveInfo)) {
                    answer((Command) command);
                }
            }
        });
        broker.start();
        try {
            while (true) {
                Command command = (Command) commands.unmarshal(input);
                if (command instanceof ActiveMQMessage message) {
                    swallow(message);
                } else if (command.isMessageAck() || loaded && command instanceof MessagePull) {
                    confirm(command);
                } else {
                    note(command);
                    broker.oneway(command);
                }
            }
        } finally {
            broker.stop();
        }
    }

    private void note(Command command) {
        if (command instanceof ConsumerInfo consumer) {
            consumers.add(consumer);
        } else if (command instanceof ProducerInfo producer && producer.getWindowSize() > 0) {
            windowed.add(producer.getProducerId());
        } else if (command instanceof RemoveInfo removal) {
            consumers.removeIf(consumer -> consumer.getConsumerId().equals(removal.getObjectId()));
        }
    }

    private void swallow(ActiveMQMessage message) {
        confirm(message);
        if (!message.isResponseRequired() && windowed.contains(message.getProducerId())) {
            answer(new ProducerAck(message.getProducerId(), message.getSize()));
        }
    }

    private void confirm(Command command) {
        if (command.isResponseRequired()) {
            Response response = new Response();
            response.setCorrelationId(command.getCommandId());
            answer(response);
        }
    }

    /** Starts from an empty cache, so a lap defines every slot that it uses and can be repeated. */
    @Override
    String encode() throws IOException {
        loaded = true;
        List<ConsumerInfo> sharing = consumers.stream()
                .filter(consumer -> consumer.getDestination().getPhysicalName().equals(TOPIC))
                .toList();
        OpenWireFormat format = negotiated();
        var frames = new ByteArrayOutputStream();
        int turn = 0;
        for (ActiveMQMessage advisory : tape.advisories) {
            ConsumerInfo consumer = sharing.isEmpty()
                    ? subscriberOf(advisory.getDestination())
                    : sharing.get(turn++ % sharing.size());
            var dispatch = new MessageDispatch();
            dispatch.setConsumerId(consumer.getConsumerId());
            dispatch.setDestination(advisory.getDestination());
            dispatch.setMessage(advisory);
            format.marshal(dispatch, new DataOutputStream(frames));
        }
        return frames.toString(StandardCharsets.ISO_8859_1);
    }

    /** The tape has overwritten the client's cache, so answers can no longer refer to it. */
    @Override
    void played() throws IOException {
        answers = negotiated();
    }

    private ConsumerInfo subscriberOf(ActiveMQDestination topic) throws IOException {
        for (ConsumerInfo consumer : consumers) {
            if (DestinationFilter.parseFilter(consumer.getDestination()).matches(topic)) {
                return consumer;
            }
        }
        throw new IOException("The client has not subscribed to " + topic);
    }

    private void answer(Command command) {
        later(() -> send(answers, command));
    }

    private void send(OpenWireFormat format, Object command) throws IOException {
        var frame = new ByteArrayOutputStream();
        format.marshal(command, new DataOutputStream(frame));
        write(ByteBuffer.wrap(frame.toByteArray()));
    }

    private static OpenWireFormat unnegotiated() {
        var factory = new OpenWireFormatFactory();
        factory.setMaxInactivityDuration(0);
        return (OpenWireFormat) factory.createWireFormat();
    }

    private OpenWireFormat negotiated() throws IOException {
        OpenWireFormat format = unnegotiated();
        format.renegotiateWireFormat(clientOffer);
        return format;
    }
}
