package io.millrace.net;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out where clients elsewhere can reach this server. */
public final class ClientUrls {
    private ClientUrls() {}

    /** Each as host:port. A listener on every address has one for each that other machines can use. */
    static List<String> of(Door door, InetSocketAddress bound) throws SocketException {
        return of(door.advertise(), door.host(), bound);
    }

    /** For any listener, with the address that it was told to advertise. */
    public static List<String> of(@Nullable String given, String host, InetSocketAddress bound) throws SocketException {
        if (given != null || !bound.getAddress().isAnyLocalAddress()) {
            Advertised address = given != null ? Advertised.parse(given) : new Advertised(host, 0);
            return List.of(NetUtil.toSocketAddressString(address.host(), address.portOr(bound.getPort())));
        }
        List<String> urls = new ArrayList<>();
        for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            for (InetAddress ip : Collections.list(each.getInetAddresses())) {
                if (each.isUp() && !ip.isLoopbackAddress() && !ip.isLinkLocalAddress()) {
                    urls.add(NetUtil.toSocketAddressString(NetUtil.toAddressString(ip), bound.getPort()));
                }
            }
        }
        return urls;
    }
}
