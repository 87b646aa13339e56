package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A filling is one connection writing to one stream, which is replaced
// whenever the disk budget is spent.
type filling struct {
	*trial
	admin, conn *conn
	config      streamConfig
	table       *subjectTable
	stored      uint64
}

func newFilling(t *trial, subjects int, allow func(*streamConfig)) (f *filling, err error) {
	root := t.word()
	f = &filling{trial: t, config: t.fileStream(strings.ToUpper(root), root), table: &subjectTable{}}
	allow(&f.config)
	for i := range t.vary(subjects) {
		f.table.add(root + "." + strconv.Itoa(i))
	}
	if err = t.start(); err != nil {
		return nil, err
	}
	if f.admin, err = t.connect(0); err != nil {
		return nil, err
	}
	f.conn, err = t.connect(0)
	return f, err
}

func (f *filling) room() uint64 { return f.messageBudget() - min(f.stored, f.messageBudget()) }

// prepare provides a stream with room for that many messages.
func (f *filling) prepare(needed uint64) error {
	if f.stored > 0 {
		if f.room() >= needed {
			return nil
		}
		if err := f.deleteStreams(f.admin, f.config); err != nil {
			return err
		}
		f.stored = 0
	}
	return f.createStream(f.admin, f.config)
}

func (f *filling) verify() error {
	if err := f.expectStream(f.admin, f.config.Name, f.stored, f.stored); err != nil {
		return err
	}
	for _, n := range samplesBelow(f.stored) {
		if err := f.expectStored(f.admin, f.config.Name, messageQuery{Seq: n + 1}, f.table.at(n), n); err != nil {
			return err
		}
	}
	return nil
}

func expectBatchAck(ack []byte, lastSeq, count uint64) error {
	_, rest, _ := bytes.Cut(ack, []byte(`"count":`))
	if counted, _ := cutNumber(rest); counted != count {
		return fmt.Errorf("a batch of %d was answered with %.300s", count, ack)
	}
	return expectAck(ack, lastSeq)
}

// appendHeaderSizes ends the line of an HPUB and adds its header.
func appendHeaderSizes(out, header []byte, payloadSize int) []byte {
	out = strconv.AppendInt(append(out, ' '), int64(len(header)), 10)
	out = strconv.AppendInt(append(out, ' '), int64(len(header)+payloadSize), 10)
	return append(append(out, "\r\n"...), header...)
}

func atomicBatches(size uint64) func(*trial) error {
	return func(t *trial) error {
		f, err := newFilling(t, 10, func(c *streamConfig) { c.AllowAtomic = true })
		if err != nil {
			return err
		}
		var header []byte
		p := &pipeline{conn: f.conn, window: max(2, t.inFlight(publishWindow)/size)}
		p.send = func(batch uint64) {
			for i := range size {
				header = appendHex(append(header[:0], "NATS/1.0\r\nNats-Batch-Id: "...), mix(batch^t.seed), idLength)
				header = strconv.AppendUint(append(header, "\r\nNats-Batch-Sequence: "...), i+1, 10)
				n := batch*size + i
				out := append(append(f.conn.out, "HPUB "...), f.table.at(n)...)
				if i == size-1 {
					header = append(header, "\r\nNats-Batch-Commit: 1"...)
					out = f.conn.appendReply(out, batch)
				}
				header = append(header, "\r\n\r\n"...)
				f.conn.out = t.payloads.appendBody(appendHeaderSizes(out, header, t.payloads.size), n)
			}
		}
		p.check = func(batch uint64, m *message) error { return expectBatchAck(m.payload, (batch+1)*size, size) }
		run := func(until time.Time) (uint64, error) {
			p.next = f.stored / size
			batches, err := p.run(until, f.room()/size)
			f.stored += batches * size
			return batches * size, err
		}
		return t.measure(load{prepare: func() error { return f.prepare(size) }, run: run, verify: f.verify})
	}
}

const (
	fastFlow        = 2048
	outstandingAcks = 2
	fastSID         = 100

	fastStart, fastAppend, fastCommit = '0', '1', '2'
)

func fastBatches(nominal int) func(*trial) error {
	return func(t *trial) error {
		f, err := newFilling(t, 10, func(c *streamConfig) { c.AllowBatched = true })
		if err != nil {
			return err
		}
		size := min(uint64(nominal), t.messageBudget()/8)
		f.conn.subscribe(f.conn.inbox+"*.>", "", fastSID)
		run := func(until time.Time) (uint64, error) {
			before := f.stored
			for time.Now().Before(until) && f.room() >= size {
				if err := f.sendFastBatch(size); err != nil {
					return 0, err
				}
			}
			return f.stored - before, nil
		}
		return t.measure(load{prepare: func() error { return f.prepare(size) }, run: run, verify: f.verify})
	}
}

// sendFastBatch waits for the server's first word on the flow, and then keeps within it.
func (f *filling) sendFastBatch(size uint64) error {
	c, frames := f.conn, newFramer(&f.payloads)
	prefix := fmt.Sprintf(" %sb%d.%d.fail.", c.inbox, f.stored, min(fastFlow, f.inFlight(fastFlow)))
	for sent, allowed := uint64(0), uint64(1); ; {
		for ; sent < min(allowed, size); sent++ {
			operation := byte(fastAppend)
			if sent == 0 {
				operation = fastStart
			} else if sent == size-1 {
				operation = fastCommit
			}
			out := append(append(append(c.out, "PUB "...), f.table.at(f.stored+sent)...), prefix...)
			out = append(append(strconv.AppendUint(out, sent+1, 10), '.', operation), ".$FI"...)
			c.out = frames.appendBody(append(out, frames.sizeLine...), f.stored+sent)
			if err := c.flushIfFull(); err != nil {
				return err
			}
		}
		m, err := c.next()
		if err != nil {
			return fmt.Errorf("after %d messages of a fast batch: %w", sent, err)
		}
		var flow struct {
			Type      string
			Seq, Msgs uint64
		}
		if json.Unmarshal(m.payload, &flow) != nil || flow.Type != "ack" {
			f.stored += size
			return expectBatchAck(m.payload, f.stored, size)
		}
		if flow.Seq > sent {
			return fmt.Errorf("message %d of a fast batch acknowledged when %d were sent", flow.Seq, sent)
		}
		allowed = flow.Seq + outstandingAcks*flow.Msgs
	}
}

// counters adds 7 to each counter in turn, so that every total is known in advance.
func counters(subjects int) func(*trial) error {
	const step = 7
	header := fmt.Appendf(nil, "NATS/1.0\r\nNats-Incr: +%d\r\n\r\n", step)
	return func(t *trial) error {
		f, err := newFilling(t, subjects, func(c *streamConfig) { c.AllowCounter = true })
		if err != nil {
			return err
		}
		expectTotal := func(text []byte, n uint64) error {
			_, rest, _ := bytes.Cut(text, []byte(`"val":"`))
			if total, _ := cutNumber(rest); total != (n/f.table.len()+1)*step {
				return fmt.Errorf("increment %d gave %.300s", n, text)
			}
			return nil
		}
		p := &pipeline{conn: f.conn, window: publishWindow}
		p.send = func(n uint64) {
			out := f.conn.appendReply(append(append(f.conn.out, "HPUB "...), f.table.at(n)...), n)
			f.conn.out = append(appendHeaderSizes(out, header, 0), "\r\n"...)
		}
		p.check = func(n uint64, m *message) error {
			if err := expectAck(m.payload, n+1); err != nil {
				return err
			}
			return expectTotal(m.payload, n)
		}
		run := func(until time.Time) (uint64, error) {
			p.next = f.stored
			done, err := p.run(until, f.room())
			f.stored += done
			return done, err
		}
		verify := func() error {
			for _, n := range samplesBelow(f.stored) {
				m, err := f.admin.storedMessage(f.config.Name, messageQuery{Seq: n + 1})
				if err == nil {
					err = expectTotal(m.payload, n)
				}
				if err != nil {
					return err
				}
			}
			return f.expectStream(f.admin, f.config.Name, f.stored, f.stored)
		}
		return t.measure(load{prepare: func() error { return f.prepare(1) }, run: run, verify: verify})
	}
}
