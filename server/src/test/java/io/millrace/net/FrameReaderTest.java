package io.millrace.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FrameReaderTest {
    @Test
    void payloadsAndPingsComeOutWholeHoweverTheStreamIsCut() throws ProtocolException {
        for (int seed = 0; seed < 100; seed++) {
            Random random = new Random(seed);
            ByteBuf wire = Unpooled.buffer();
            ByteArrayOutputStream sent = new ByteArrayOutputStream();
            List<byte[]> pings = new ArrayList<>();
            boolean inMessage = false;
            for (int i = 0; i < 30; i++) {
                boolean isPing = random.nextInt(5) == 0;
                byte[] payload = new byte[random.nextInt(isPing ? 126 : random.nextInt(30) == 0 ? 90_000 : 200)];
                random.nextBytes(payload);
                if (isPing) {
                    wire.writeBytes(frame(0x89, payload, random.nextInt()));
                    pings.add(payload);
                } else {
                    boolean last = random.nextInt(4) > 0;
                    wire.writeBytes(frame((last ? 0x80 : 0) | (inMessage ? 0 : 2), payload, random.nextInt()));
                    sent.writeBytes(payload);
                    inMessage = !last;
                }
            }

            FrameReader reader = new FrameReader(true, false);
            ByteArrayOutputStream received = new ByteArrayOutputStream();
            List<byte[]> pinged = new ArrayList<>();
            while (wire.isReadable()) {
                int size = 1 + random.nextInt(seed % 2 == 0 ? 20 : 5000);
                ByteBuf read = wire.readSlice(Math.min(size, wire.readableBytes()));
                while (read.isReadable()) {
                    if (reader.next(read) == FrameReader.Piece.PING) {
                        pinged.add(reader.control());
                    }
                    received.writeBytes(ByteBufUtil.getBytes(reader.piece(read)));
                }
            }

            assertThat(received.toByteArray()).as("seed " + seed).isEqualTo(sent.toByteArray());
            assertThat(pinged).as("seed " + seed).containsExactlyElementsOf(pings);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "8200, mask bit missing",
        "a28000000000, malformed frame",
        "82ff800000000000000000000000, malformed frame",
        "098000000000, malformed control frame",
        "89fe007e00000000, malformed control frame",
        "808000000000, frame out of order",
        "028000000000828000000000, frame out of order",
        "c28000000000, compression was not agreed"
    })
    void aFrameThatBreaksTheRulesIsRefused(String hex, String why) {
        ByteBuf input = Unpooled.wrappedBuffer(HexFormat.of().parseHex(hex));

        assertThatThrownBy(() -> new FrameReader(true, false).next(input)).hasMessage(why);
    }

    static byte[] frame(int opening, byte[] payload, int mask) {
        ByteBuf out = Unpooled.buffer().writeByte(opening);
        if (payload.length < 126) {
            out.writeByte(0x80 | payload.length);
        } else if (payload.length < 65_536) {
            out.writeByte(0xfe).writeShort(payload.length);
        } else {
            out.writeByte(0xff).writeLong(payload.length);
        }
        out.writeInt(mask);
        for (int i = 0; i < payload.length; i++) {
            out.writeByte(payload[i] ^ (mask >>> (24 - 8 * (i % 4))));
        }
        return ByteBufUtil.getBytes(out);
    }
}
