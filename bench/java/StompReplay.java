import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The replay for a STOMP client with one subscription. */
final class StompReplay extends Replay {
    private volatile String subscription;

    StompReplay(SocketChannel channel, Tape tape) {
        super(channel, tape);
    }

    @Override
    void converse(DataInputStream input) throws IOException {
        readFrame(input);
        answer("CONNECTED\nversion:1.2\nheart-beat:0,0");
        while (true) {
            String frame = readFrame(input);
            if (frame.startsWith("SUBSCRIBE")) {
                subscription = header(frame, "id");
            }
            if (header(frame, "receipt") != null) {
                answer("RECEIPT\nreceipt-id:" + header(frame, "receipt"));
            }
        }
    }

    @Override
    String encode() {
        return tape.stompFrames.replace(Tape.STOMP_SUBSCRIPTION, "\nsubscription:" + subscription + "\n");
    }

    private void answer(String head) {
        later(() -> write(ByteBuffer.wrap(bytes(head + "\n\n\0"))));
    }

    private static String header(String frame, String name) {
        Matcher match = Pattern.compile("\n" + name + ":(.*)").matcher(frame);
        return match.find() ? match.group(1) : null;
    }

    static String readFrame(InputStream input) throws IOException {
        var frame = new ByteArrayOutputStream();
        for (int next; (next = input.read()) != 0; frame.write(next)) {
            if (next < 0) {
                throw new EOFException();
            }
        }
        return frame.toString(StandardCharsets.ISO_8859_1).stripLeading();
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }
}
