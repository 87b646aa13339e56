package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"time"
)

// A pushConfig describes a push consumer. Its names and deliver subject are left to subscribeTo.
type pushConfig struct {
	Name           string        `json:"name"`
	Durable        string        `json:"durable_name,omitempty"`
	DeliverSubject string        `json:"deliver_subject"`
	DeliverPolicy  string        `json:"deliver_policy"`
	AckPolicy      string        `json:"ack_policy"`
	AckWait        time.Duration `json:"ack_wait,omitempty"`
	MaxDeliver     int           `json:"max_deliver,omitempty"`
	MaxAckPending  uint64        `json:"max_ack_pending,omitempty"`
	Filter         string        `json:"filter_subject,omitempty"`
	FlowControl    bool          `json:"flow_control,omitempty"`
	Heartbeat      time.Duration `json:"idle_heartbeat,omitempty"`
	HeadersOnly    bool          `json:"headers_only,omitempty"`
	Replicas       int           `json:"num_replicas,omitempty"`
	InMemory       bool          `json:"mem_storage,omitempty"`
}

// ordered describes the consumer behind the official clients' watches, listings and object gets.
func ordered(deliverPolicy, filter string) pushConfig {
	return pushConfig{
		DeliverPolicy: deliverPolicy, Filter: filter, AckPolicy: "none", AckWait: 22 * time.Hour, MaxDeliver: 1,
		FlowControl: true, Heartbeat: 5 * time.Second, Replicas: 1, InMemory: true,
	}
}

// A pushReader reads from one push consumer, and answers its flow control.
type pushReader struct {
	conn     *conn
	consumer string // "stream.name"
	sid      uint64
	acks     bool
	expect   func(i uint64, m *message) error // judges the i-th delivery

	created  bool
	received uint64
	pending  uint64 // according to the latest delivery
}

// subscribeTo queues the creation of a consumer, which is durable if it takes
// acks. Deliveries may come ahead of the reply, so receive takes both.
func (c *conn) subscribeTo(stream string, config pushConfig, expect func(uint64, *message) error) (*pushReader, error) {
	c.requests++
	config.Name = c.inbox[len(c.inbox)-7:len(c.inbox)-1] + "c" + strconv.Itoa(c.requests)
	config.DeliverSubject = c.inbox[:len(c.inbox)-1] + config.Name
	s := &pushReader{
		conn: c, consumer: stream + "." + config.Name, sid: firstSID + uint64(c.requests),
		acks: config.AckPolicy != "none", expect: expect,
	}
	if s.acks {
		config.Durable = config.Name
	}
	subject := "$JS.API.CONSUMER.CREATE." + s.consumer
	if config.Filter != "" {
		subject += "." + config.Filter
	}
	body, err := json.Marshal(map[string]any{"stream_name": stream, "config": config})
	c.subscribe(config.DeliverSubject, "", s.sid)
	c.publish([]byte(subject), []byte(c.inbox+config.Name), body)
	return s, err
}

// receive waits for a message and takes all that have arrived.
func (s *pushReader) receive() error {
	m, err := s.conn.next()
	for ; m != nil; m, err = s.conn.poll() {
		switch {
		case m.sid == inboxSID && !s.created:
			if s.created = true; !bytes.Contains(m.payload, []byte(`"created"`)) {
				return fmt.Errorf("creating consumer %s: %s%.300s", s.consumer, m.status(), m.payload)
			}
		case m.sid != s.sid:
			return fmt.Errorf("unexpected message on %s", m.subject)
		case bytes.HasPrefix(m.status(), []byte("100")):
			if len(m.reply) > 0 {
				s.conn.publish(m.reply, nil, nil)
			}
		default:
			if err := s.expect(s.received, m); err != nil {
				return fmt.Errorf("delivery %d of %s: %w", s.received, s.consumer, err)
			}
			s.received++
			s.pending, _ = cutNumber(m.reply[bytes.LastIndexByte(m.reply, '.')+1:])
			if s.acks {
				s.conn.out = append(append(append(s.conn.out, "PUB "...), m.reply...), " 4\r\n+ACK\r\n"...)
			}
		}
	}
	return err
}

// receiveUpTo returns once the consumer exists and has delivered that many messages.
func (s *pushReader) receiveUpTo(total uint64) error {
	for !s.created || s.received < total {
		if err := s.receive(); err != nil {
			return err
		}
	}
	if s.received != total || s.pending != 0 {
		return fmt.Errorf("%d messages came and %d are said to follow, want %d in all", s.received, s.pending, total)
	}
	return nil
}

func (s *pushReader) unsubscribe() error {
	s.conn.out = fmt.Appendf(s.conn.out, "UNSUB %d\r\n", s.sid)
	return s.conn.api("CONSUMER.DELETE."+s.consumer, nil, nil)
}

// readPushed has a new consumer deliver all that it selects, then deletes it.
func (t *trial) readPushed(c *conn, stream string, config pushConfig, total uint64, expect func(uint64, *message) error) error {
	s, err := c.subscribeTo(stream, config, expect)
	if err != nil {
		return err
	}
	if err := s.receiveUpTo(total); err != nil {
		return err
	}
	if s.acks {
		if err := t.settle(&puller{conn: c, consumer: s.consumer, acks: true, received: total}, 0); err != nil {
			return err
		}
	}
	return s.unsubscribe()
}

// repeating makes a run of a step, which is given its number and counts for that many operations.
func repeating(operations uint64, step func(n uint64) error) func(time.Time) (uint64, error) {
	var n uint64
	return func(until time.Time) (total uint64, err error) {
		for ; time.Now().Before(until); total += operations {
			if err := step(n); err != nil {
				return 0, err
			}
			n++
		}
		return total, nil
	}
}
