package io.millrace.cluster.route;

import io.millrace.io.ByteSink;
import io.millrace.io.ByteSource;
import java.util.List;

/**
 * What a server tells its peers whenever any of it changes.
 *
 * @param self its host is empty if the server listens on every address
 * @param clientUrls empty if clients should not be sent there
 * @param peers those that it has a route to
 * @param webSocketUrls as {@code clientUrls}; earlier releases neither send nor read them
 * @param leafUrls likewise, for leaf nodes
 */
record Gossip(
        ClusterName cluster,
        Contact self,
        List<String> clientUrls,
        List<Contact> peers,
        List<String> webSocketUrls,
        List<String> leafUrls) {
    /** A server, and its route listener. */
    record Contact(String id, String host, int port) {
        static Contact read(ByteSource in) {
            return new Contact(in.getSizedText(), in.getSizedText(), in.getVarintAsInt());
        }

        void writeTo(ByteSink out) {
            out.putSized(id).putSized(host).putVarint(port);
        }
    }

    static Gossip read(ByteSource in) {
        return new Gossip(
                ClusterName.read(in),
                Contact.read(in),
                Lists.read(in, ByteSource::getSizedText),
                Lists.read(in, Contact::read),
                in.hasMore() ? Lists.read(in, ByteSource::getSizedText) : List.of(),
                in.hasMore() ? Lists.read(in, ByteSource::getSizedText) : List.of());
    }

    void writeTo(ByteSink out) {
        self.writeTo(cluster.writeTo(out));
        Lists.write(out, clientUrls, out::putSized);
        Lists.write(out, peers, peer -> peer.writeTo(out));
        Lists.write(out, webSocketUrls, out::putSized);
        Lists.write(out, leafUrls, out::putSized);
    }
}
