import java.net.URI;
import org.apache.activemq.broker.BrokerFactory;
import org.apache.activemq.broker.BrokerService;

/** Runs the broker that a configuration URI describes: the broker's modules have no main class. */
public class StartClassic {
    public static void main(String[] arguments) {
        try {
            BrokerService broker = BrokerFactory.createBroker(new URI(arguments[0]));
            broker.start();
            System.out.println("ActiveMQ " + BrokerService.BROKER_VERSION + " is ready");
            broker.waitUntilStopped();
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
