import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** One client's link to the replay server. The tape is encoded beforehand, so playing only writes. */
abstract class Replay {
    interface Output {
        void write() throws IOException;
    }

    final Tape tape;
    private final SocketChannel channel;
    // Writing has a thread of its own, so the client's acknowledgements are always being read.
    private final ExecutorService writer = Executors.newSingleThreadExecutor();
    private List<ByteBuffer> laps;

    Replay(SocketChannel channel, Tape tape) {
        this.channel = channel;
        this.tape = tape;
    }

    /** Answers the client until it leaves. */
    abstract void converse(DataInputStream input) throws Exception;

    /** The tape as this client's subscriptions would get it, one byte to a character. */
    abstract String encode() throws IOException;

    /** Runs on the writing thread after the tape has been played. */
    void played() throws IOException {}

    final void run() {
        try (channel) {
            channel.socket().setTcpNoDelay(true);
            converse(new DataInputStream(new BufferedInputStream(channel.socket().getInputStream(), 65536)));
        } catch (IOException hungUp) {
            // How every conversation ends.
        } catch (Exception error) {
            error.printStackTrace();
        } finally {
            writer.shutdown();
        }
    }

    /** Prepares as many renamed copies of the tape as it takes to name that many destinations. */
    final void load(int destinations) throws IOException {
        String encoded = encode();
        laps = new ArrayList<>();
        do {
            String mark = Traffic.SHARD_MARK.replace("000", String.format("%03d", laps.size()));
            byte[] lap = StompReplay.bytes(encoded.replace(Traffic.SHARD_MARK, mark));
            laps.add(ByteBuffer.allocateDirect(lap.length).put(lap));
        } while (laps.size() * tape.destinations < destinations);
    }

    final void play(int count) {
        later(() -> {
            for (int lap = 0; lap < count; lap++) {
                write(laps.get(lap % laps.size()).rewind());
            }
            played();
        });
    }

    final void later(Output output) {
        writer.execute(() -> {
            try {
                output.write();
            } catch (IOException hungUp) {
                // The reading thread finds that out too.
            }
        });
    }

    final void write(ByteBuffer data) throws IOException {
        while (data.hasRemaining()) {
            channel.write(data);
        }
    }
}
