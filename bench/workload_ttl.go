package main

import (
	"fmt"
	"strings"
	"syscall"
	"time"
)

func ttlExpirySmall(t *trial) error { return measureExpiry(t, 50_000, time.Second) }
func ttlExpiryLarge(t *trial) error { return measureExpiry(t, 500_000, 5*time.Second) }

// measureExpiry times the removal of messages whose TTLs have all run out. The
// server is suspended while they do, so neither the spread of their deadlines
// nor the grain of its timers is counted. The warm-up uses the small input.
func measureExpiry(t *trial, messages int, ttl time.Duration) error {
	if err := t.start(); err != nil {
		return err
	}
	c, err := t.connect(0)
	if err != nil {
		return err
	}
	if _, err := t.runPhase(t.expiryLoad(c, 50_000, time.Second), t.opts.warmup/2); err != nil {
		return fmt.Errorf("warm-up: %w", err)
	}
	warm := *t.opts
	warm.warmup = 0
	t.opts = &warm
	return t.measure(t.expiryLoad(c, messages, ttl))
}

// expiryLoad fills a new stream for each run. Only its first message has no TTL.
func (t *trial) expiryLoad(c *conn, nominal int, ttl time.Duration) load {
	root, messages := t.word(), uint64(t.dataset(t.vary(nominal)))
	stream := t.fileStream(strings.ToUpper(root), root)
	stream.AllowMsgTTL = true
	table, frames := t.subjects(root, t.words(100), int(messages/10)+1), newFramer(&t.payloads)
	header := fmt.Sprintf("NATS/1.0\r\nNats-TTL: %s\r\n\r\n", ttl)
	header = fmt.Sprintf(" %d %d\r\n%s", len(header), len(header)+t.payloads.size, header)
	send := func(n uint64) {
		if n == 0 {
			frames.request(c, table.at(n), n)
			return
		}
		out := c.appendReply(append(append(c.out, "HPUB "...), table.at(n)...), n)
		c.out = frames.appendBody(append(out, header...), n)
	}
	var info streamInfo
	readInfo := func() error { return c.apiWithin(time.Until(t.deadline), "STREAM.INFO."+stream.Name, nil, &info) }

	prepare := func() error {
		if err := t.createStream(c, stream); err != nil {
			return err
		}
		p := &pipeline{conn: c, window: t.inFlight(publishWindow), send: send}
		p.check = func(n uint64, m *message) error { return expectAck(m.payload, n+1) }
		began := time.Now()
		if _, err := p.run(t.deadline, messages); err != nil {
			return err
		}
		if err := readInfo(); err != nil {
			return err
		}
		if time.Since(began) < ttl && info.State.Messages != messages {
			return fmt.Errorf("only %d of %d messages are left before any is due", info.State.Messages, messages)
		}
		t.servers.signal(syscall.SIGSTOP)
		time.Sleep(ttl + 50*time.Millisecond)
		return nil
	}
	run := func(time.Time) (uint64, error) {
		due := info.State.Messages - 1 // some are gone already if storing took longer than the TTL
		t.servers.signal(syscall.SIGCONT)
		for began := time.Now(); info.State.Messages > 1; {
			time.Sleep(time.Millisecond + time.Since(began)/50) // adds at most 2% to a long run
			if err := readInfo(); err != nil {
				return 0, err
			}
		}
		return due, nil
	}
	verify := func() error {
		if err := t.expectStream(c, stream.Name, 1, messages); err != nil {
			return err
		}
		if err := t.expectStored(c, stream.Name, messageQuery{Seq: 1}, table.at(0), 0); err != nil {
			return err
		}
		return c.api("STREAM.DELETE."+stream.Name, nil, nil)
	}
	return load{prepare: prepare, run: run, verify: verify}
}
