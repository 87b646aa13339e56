package io.millrace.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.Endpoint;
import io.millrace.jetstream.model.Json;
import io.millrace.testing.TestServer;
import io.nats.client.Connection;
import io.nats.client.Message;
import io.nats.client.Subscription;
import io.nats.client.impl.Headers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** What an application does at one of the two servers. JSON is written with single quotes. */
record Site(Connection client) {
    Endpoint endpoint() {
        return Endpoint.of("127.0.0.1:" + client.getServerInfo().getPort());
    }

    /** Null if nobody answers. */
    ObjectNode request(String subject, String body, String... headerPairs) {
        Headers headers = new Headers();
        for (int i = 0; i < headerPairs.length; i += 2) {
            headers.put(headerPairs[i], headerPairs[i + 1]);
        }
        try {
            Message reply =
                    client.request(subject, headers, body.replace('\'', '"').getBytes(UTF_8), TestServer.PATIENCE);
            return reply == null ? null : Json.read(reply.getData(), ObjectNode.class, false);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** A publish that is given up soon, and may be repeated under the same id. */
    ObjectNode attempt(String subject, String id) {
        try {
            Message ack = client.request(subject, new Headers().put("Nats-Msg-Id", id), null, Duration.ofMillis(500));
            return ack == null ? null : Json.read(ack.getData(), ObjectNode.class, false);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    ObjectNode api(String operation, String body) {
        ObjectNode reply = request("$JS.API." + operation, body);
        assertThat(reply.get("error")).isNull();
        return reply;
    }

    void stream(String name, String members) {
        api("STREAM.CREATE." + name, "{'name':'" + name + "'," + members + "}");
    }

    void consumer(String stream, String name, String members) {
        api(
                "CONSUMER.CREATE." + stream + "." + name,
                "{'stream_name':'%s','config':{'durable_name':'%s','ack_policy':'explicit'%s}}"
                        .formatted(stream, name, members));
    }

    ObjectNode info(String stream) {
        return api("STREAM.INFO." + stream, "{'deleted_details':true}");
    }

    long count(String stream) {
        return info(stream).at("/state/messages").asLong();
    }

    long publish(String subject, String... headerPairs) {
        ObjectNode ack = request(subject, subject, headerPairs);
        assertThat(ack.get("error")).isNull();
        return ack.get("seq").asLong();
    }

    void publish(String subject, int count) {
        for (int i = 0; i < count; i++) {
            publish(subject);
        }
    }

    /** Every stored message, with its sequence, time and headers. */
    List<String> contents(String stream) {
        List<String> all = new ArrayList<>();
        for (long next = 1; ; ) {
            ObjectNode got = request("$JS.API.STREAM.MSG.GET." + stream, "{'seq':" + next + ",'next_by_subj':'>'}");
            if (got.has("error")) {
                return all;
            }
            all.add(got.get("message").toString());
            next = got.at("/message/seq").asLong() + 1;
        }
    }

    Subscription pull(String stream, String consumer, String request) {
        Subscription inbox = client.subscribe(client.createInbox());
        client.publish(
                "$JS.API.CONSUMER.MSG.NEXT." + stream + "." + consumer,
                inbox.getSubject(),
                request.replace('\'', '"').getBytes(UTF_8));
        return inbox;
    }

    /** As many as there are, up to that count. */
    List<Message> fetch(String stream, String consumer, int count) throws InterruptedException {
        Subscription inbox = pull(stream, consumer, "{'no_wait':true,'batch':" + count + "}");
        List<Message> fetched = new ArrayList<>();
        while (fetched.size() < count) {
            Message next = inbox.nextMessage(TestServer.PATIENCE);
            if (next.isStatusMessage()) {
                break;
            }
            fetched.add(next);
        }
        return fetched;
    }

    void ack(Message message) {
        assertThat(request(message.getReplyTo(), "")).isNotNull();
    }

    static List<Long> sequences(List<Message> messages) {
        return messages.stream().map(each -> each.metaData().streamSequence()).toList();
    }
}
