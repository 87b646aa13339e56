package io.millrace.cluster.leaf;

import io.millrace.config.ClientOptions;
import io.millrace.config.LeafOptions;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketClientProtocolConfig;
import io.netty.handler.codec.http.websocketx.WebSocketClientProtocolHandler;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;

/** Carries the bytes of a leaf connection that was dialled by ws:// or wss:// in binary frames. */
final class WebSocketDial extends ChannelDuplexHandler {
    private static final int LARGEST_RESPONSE = 8192;

    private WebSocketDial() {}

    /** Call before the channel's handlers hear that it is active, which starts the upgrade. */
    static void addTo(ChannelPipeline pipeline, LeafOptions.Url url, boolean secure, ClientOptions limits) {
        String path = url.path().endsWith("/") ? url.path() : url.path() + "/";
        WebSocketClientProtocolConfig config = WebSocketClientProtocolConfig.newBuilder()
                .webSocketUri((secure ? "wss://" : "ws://") + url.address() + path + "leafnode")
                .generateOriginHeader(false)
                // nats-server may send all that is pending as one frame.
                .maxFramePayloadLength((int) Math.min(limits.maxPending(), Integer.MAX_VALUE))
                .build();
        pipeline.addLast(
                new HttpClientCodec(),
                new HttpObjectAggregator(LARGEST_RESPONSE),
                new WebSocketClientProtocolHandler(config),
                new WebSocketDial());
    }

    @Override
    public void channelRead(ChannelHandlerContext handlers, Object read) {
        handlers.fireChannelRead(((WebSocketFrame) read).content());
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is the promise.
    public void write(ChannelHandlerContext handlers, Object written, ChannelPromise promise) {
        // The upgrade request passes this way too.
        handlers.write(written instanceof ByteBuf bytes ? new BinaryWebSocketFrame(bytes) : written, promise);
    }
}
