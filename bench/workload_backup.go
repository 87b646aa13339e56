package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// The chunk sizes of the nats CLI.
const (
	snapshotChunkSize = 128 << 10
	restoreChunkSize  = 64 << 10
)

// A backup is a server's own snapshot of a dataset. Restoring it is what checks it.
type backup struct {
	*trial
	data     dataset
	conn     *conn
	describe struct {
		Config json.RawMessage `json:"config"`
		State  json.RawMessage `json:"state"`
	}
	archive []byte
}

func (t *trial) startBackedUp(messages int) (b *backup, err error) {
	b = &backup{trial: t, data: t.plainDataset(messages)}
	if b.conn, err = t.startWith(b.data); err != nil {
		return nil, err
	}
	return b, b.take()
}

// take subscribes once the request is answered, as the nats CLI does.
func (b *backup) take() error {
	c := b.conn
	to, sid := fmt.Sprintf("SNAPSHOT.%d", c.requests), firstSID+uint64(c.requests)
	request := map[string]any{"deliver_subject": to, "chunk_size": snapshotChunkSize}
	if err := c.api("STREAM.SNAPSHOT."+b.data.stream.Name, request, &b.describe); err != nil {
		return err
	}
	c.subscribe(to, "", sid)
	for b.archive = b.archive[:0]; ; {
		m, err := c.next()
		if err != nil {
			return err
		}
		if status := m.status(); m.sid != sid || len(status) > 0 && !bytes.HasPrefix(status, []byte("204")) {
			return fmt.Errorf("the snapshot sent status %q on %s", status, m.subject)
		}
		if len(m.payload) == 0 {
			c.out = fmt.Appendf(c.out, "UNSUB %d\r\n", sid)
			return nil
		}
		if b.archive = append(b.archive, m.payload...); len(m.reply) > 0 {
			c.publish(m.reply, nil, nil)
		}
	}
}

func (b *backup) deleteStream() error {
	return b.conn.api("STREAM.DELETE."+b.data.stream.Name, nil, nil)
}

func (b *backup) restore() error {
	var response struct {
		Subject string `json:"deliver_subject"`
	}
	if err := b.conn.api("STREAM.RESTORE."+b.data.stream.Name, b.describe, &response); err != nil {
		return err
	}
	for _, chunk := range append(slices.Collect(slices.Chunk(b.archive, restoreChunkSize)), nil) {
		m, err := b.conn.request(response.Subject, chunk, apiTimeout)
		if err != nil {
			return fmt.Errorf("restoring: %w", err)
		}
		if len(m.status()) > 0 || bytes.Contains(m.payload, []byte(`"error"`)) {
			return fmt.Errorf("restoring: %s%.300s", m.status(), m.payload)
		}
	}
	return nil
}

func (b *backup) expectRestored() error {
	if err := b.expectStream(b.conn, b.data.stream.Name, b.data.messages, b.data.messages); err != nil {
		return err
	}
	return b.expectSamples(b.conn, b.data, 0, b.data.messages)
}

func backups(messages int) func(*trial) error {
	return func(t *trial) error {
		b, err := t.startBackedUp(messages)
		if err != nil {
			return err
		}
		if err := t.measure(load{run: repeating(b.data.messages, func(uint64) error { return b.take() })}); err != nil {
			return err
		}
		if err := b.deleteStream(); err != nil {
			return err
		}
		if err := b.restore(); err != nil {
			return err
		}
		return b.expectRestored()
	}
}

func restores(messages int) func(*trial) error {
	return func(t *trial) error {
		b, err := t.startBackedUp(messages)
		if err != nil {
			return err
		}
		run := func(time.Time) (uint64, error) { return b.data.messages, b.restore() }
		return t.measure(load{prepare: b.deleteStream, run: run, verify: b.expectRestored})
	}
}
