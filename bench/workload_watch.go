package main

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// bucketWithHistory describes a bucket whose keys have been put in turn, each as often as its history allows.
func (t *trial) bucketWithHistory(nominalKeys, history int) dataset {
	keys := max(1, t.dataset(t.vary(nominalKeys)*history)/history)
	bucket := t.bucketOf(t.word(), keys)
	bucket.stream.MaxMsgsPerSubject, bucket.messages = history, uint64(keys*history)
	return bucket
}

func kvWatch(keys int) func(*trial) error {
	return func(t *trial) error {
		bucket := t.bucketWithHistory(keys, 1)
		return measurePushes(t, bucket, ordered("last_per_subject", bucket.stream.Subjects[0]))
	}
}

func kvKeys(keys int) func(*trial) error {
	return func(t *trial) error {
		bucket := t.bucketWithHistory(keys, 1)
		c, err := t.startWith(bucket)
		if err != nil {
			return err
		}
		config := ordered("last_per_subject", bucket.stream.Subjects[0])
		config.HeadersOnly = true
		size := fmt.Appendf(nil, "Nats-Msg-Size: %d\r\n", t.payloads.size)
		expect := func(n uint64, m *message) error {
			if !bytes.Equal(m.subject, bucket.table.at(n)) || len(m.payload) > 0 || !bytes.Contains(m.header, size) {
				return fmt.Errorf("got key %s with headers %q, want %s", m.subject, m.header, bucket.table.at(n))
			}
			return nil
		}
		list := func(uint64) error { return t.readPushed(c, bucket.stream.Name, config, bucket.messages, expect) }
		return t.measure(load{run: repeating(bucket.messages, list)})
	}
}

func kvHistory(keys, history int) func(*trial) error {
	return func(t *trial) error {
		bucket := t.bucketWithHistory(keys, history)
		c, err := t.startWith(bucket)
		if err != nil {
			return err
		}
		read := func(n uint64) error {
			key := t.randomKey(n, bucket) % bucket.table.len()
			subject := bucket.table.at(key)
			expect := func(i uint64, m *message) error { return t.payloads.expect(m, subject, key+i*bucket.table.len()) }
			return t.readPushed(c, bucket.stream.Name, ordered("all", string(subject)), uint64(history), expect)
		}
		return t.measure(load{run: repeating(1, read)})
	}
}

// A watcher follows a bucket's updates on a connection of its own.
type watcher struct {
	*pushReader
	seen atomic.Uint64
}

// kvUpdates puts keys in turn, at most a window ahead of the slowest watcher.
// The history keeps each value until all of them have had it.
func kvUpdates(watcherCount int) func(*trial) error {
	return func(t *trial) error {
		const keys, history = 1000, 10
		bucket := t.bucketOf(t.word(), t.vary(keys))
		bucket.stream.MaxMsgsPerSubject, bucket.messages = history, 0
		c, err := t.startWith(bucket)
		if err != nil {
			return err
		}
		watchers := make([]*watcher, watcherCount)
		for i := range watchers {
			if watchers[i], err = t.watch(bucket); err != nil {
				return err
			}
		}
		puts := t.publisher(c, bucket)
		puts.window = t.inFlight(putWindow)
		puts.gate = t.newGate(4*puts.window, func() uint64 {
			return slices.MinFunc(watchers, func(a, b *watcher) int { return int(a.seen.Load() - b.seen.Load()) }).seen.Load()
		})
		run := func(until time.Time) (uint64, error) {
			before := puts.next
			err := t.putWatched(puts, watchers, until)
			return (puts.next - before) * uint64(watcherCount), err
		}
		return t.measure(load{run: run})
	}
}

func (t *trial) watch(bucket dataset) (*watcher, error) {
	c, err := t.connect(0)
	if err != nil {
		return nil, err
	}
	s, err := c.subscribeTo(bucket.stream.Name, ordered("last_per_subject", bucket.stream.Subjects[0]), t.inOrder(bucket))
	if err != nil {
		return nil, err
	}
	return &watcher{pushReader: s}, s.receiveUpTo(0)
}

// putWatched ends with one more put, by which the watchers know when to stop.
func (t *trial) putWatched(puts *pipeline, watchers []*watcher, until time.Time) error {
	var final atomic.Uint64
	final.Store(unlimited)
	tasks := []func() error{func() error {
		if _, err := puts.run(until, t.messageBudget()); err != nil {
			return err
		}
		final.Store(puts.next + 1)
		_, err := puts.run(t.deadline, 1)
		return err
	}}
	for _, w := range watchers {
		tasks = append(tasks, func() error {
			for w.received < final.Load() {
				if err := w.receive(); err != nil {
					return err
				}
				w.seen.Store(w.received)
				puts.gate.notify()
			}
			return w.conn.flush()
		})
	}
	return t.together(tasks...)
}
