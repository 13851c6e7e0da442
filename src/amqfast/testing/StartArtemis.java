import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;

/** Runs the broker that the URL of a broker.xml describes, without Artemis's command line. */
public class StartArtemis extends Thread {
    private final EmbeddedActiveMQ broker = new EmbeddedActiveMQ();

    public static void main(String[] arguments) {
        try {
            StartArtemis stopper = new StartArtemis();
            stopper.broker.setConfigResourcePath(arguments[0]);
            stopper.broker.setSecurityManager(new ActiveMQJAASSecurityManager("activemq"));
            Runtime.getRuntime().addShutdownHook(stopper);
            stopper.broker.start();
            Thread.currentThread().join();
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    public void run() {
        try {
            broker.stop();
        } catch (Exception failure) {
            failure.printStackTrace();
        }
    }
}
