package main

import (
	"fmt"
	"time"
)

const memoryStreamBytes = 256 << 20

// withLargePayloads runs a workload on payloads of about 16 KiB, whatever -size says.
func withLargePayloads(run func(*trial) error) func(*trial) error {
	return func(t *trial) error {
		t.resize(t.vary(16 << 10))
		return run(t)
	}
}

// memoryPublish publishes to a stream that discards its oldest messages once it is full.
func memoryPublish(t *trial) error {
	d := t.plainDataset(0)
	d.stream.Storage, d.stream.MaxBytes = "memory", memoryStreamBytes
	c, err := t.startWith(d)
	if err != nil {
		return err
	}
	p := t.publisher(c, d)
	verify := func() error {
		info, _, err := t.awaitStream(c, d.stream.Name)
		if err != nil {
			return err
		}
		kept, size := info.State.Messages, uint64(t.payloads.size)
		if info.State.LastSeq != p.next || kept*size > memoryStreamBytes || kept < min(p.next, memoryStreamBytes/(size+128)) {
			return fmt.Errorf("the stream has %+v after %d publishes", info.State, p.next)
		}
		return t.expectSamples(c, d, p.next-kept, p.next)
	}
	return t.measure(load{run: func(until time.Time) (uint64, error) { return p.run(until, unlimited) }, verify: verify})
}

func memoryPull(t *trial) error {
	d := t.plainDataset(min(500_000, memoryStreamBytes/t.payloads.size))
	d.stream.Storage = "memory"
	return measurePasses(t, d, true, []pass{{selected: d.table.selection("")}})
}

// publisher appends to a dataset's stream.
func (t *trial) publisher(c *conn, d dataset) *pipeline {
	frames := newFramer(&t.payloads)
	return &pipeline{
		conn: c, window: t.inFlight(publishWindow), next: d.messages,
		send:  func(n uint64) { frames.request(c, d.table.at(n), n) },
		check: func(n uint64, m *message) error { return expectAck(m.payload, n+1) },
	}
}

// expectSamples reads back some of the messages from one number up to but excluding another.
func (t *trial) expectSamples(c *conn, d dataset, from, to uint64) error {
	for _, i := range samplesBelow(to - from) {
		n := from + i
		if err := t.expectStored(c, d.stream.Name, messageQuery{Seq: n + 1}, d.table.at(n), n); err != nil {
			return err
		}
	}
	return nil
}
