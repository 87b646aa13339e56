package io.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.channel.ChannelException;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.RawUnixChannelOption;
import java.nio.ByteBuffer;

/** Connections within one machine. */
public final class Loopback {
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_CONGESTION = 13;

    /** Linux always has it, lets anyone choose it, and does not pace it. */
    private static final byte[] RENO = "reno".getBytes(US_ASCII);

    private static final RawUnixChannelOption CONGESTION_CONTROL =
            new RawUnixChannelOption("TCP_CONGESTION", IPPROTO_TCP, TCP_CONGESTION, RENO.length);

    private Loopback() {}

    /** Where the system's default is BBR, it paces even these with a timer, to protect a network that is not there. */
    public static void stopPacing(SocketChannel connected) {
        if (connected.remoteAddress().getAddress().isLoopbackAddress()) {
            try {
                // A transport without the option ignores it.
                connected.config().setOption(CONGESTION_CONTROL, ByteBuffer.wrap(RENO));
            } catch (ChannelException refused) {
                // A sandbox may not allow it, and the connection works all the same.
            }
        }
    }
}
