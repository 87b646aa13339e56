package main

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// keyedWork is a dataset that workers share, and in which each subject must be worked on in order.
type keyedWork struct {
	*trial
	dataset
	consumer string
	next     []atomic.Uint64 // by key: the message that is to be worked on, or inHand
	done     atomic.Uint64
}

const inHand = ^uint64(0)

// inKeyOrder has each worker pull a batch at a time, and take that long over each message.
func inKeyOrder(keys, workers, batch int, work time.Duration) func(*trial) error {
	return func(t *trial) error {
		root := t.word()
		w := &keyedWork{trial: t, dataset: dataset{
			stream:   t.fileStream(strings.ToUpper(root), root),
			table:    t.subjects(root, t.words(1), keys),
			messages: uint64(t.dataset(1_000_000)),
		}}
		admin, err := t.startWith(w.dataset)
		if err != nil {
			return err
		}
		conns := make([]*conn, workers)
		for i := range conns {
			if conns[i], err = t.connect(0); err != nil {
				return err
			}
		}
		run := func(until time.Time) (uint64, error) {
			var tasks []func() error
			for _, c := range conns {
				tasks = append(tasks, func() error { return w.work(c, batch, work, until) })
			}
			err := t.together(tasks...)
			return w.done.Load(), err
		}
		return t.measure(load{prepare: func() error { return w.startOver(admin) }, run: run})
	}
}

// startOver makes a new consumer, with the server's own way of keeping order.
func (w *keyedWork) startOver(admin *conn) error {
	create := func(setting string, value any) error {
		config := map[string]any{"durable_name": w.consumer, "ack_policy": "explicit", setting: value}
		return admin.api("CONSUMER.CREATE."+w.stream.Name+"."+w.consumer, map[string]any{"stream_name": w.stream.Name, "config": config}, nil)
	}
	w.consumer = w.word()
	// Only a server that knows these keys refuses an unknown one.
	knowsOptions := create("metadata", map[string]string{"millrace.unknown": "1"}) != nil
	w.consumer = w.word()
	w.done.Store(0)
	w.next = make([]atomic.Uint64, w.table.len())
	for key := range w.next {
		w.next[key].Store(uint64(key))
	}
	if knowsOptions {
		return create("metadata", map[string]string{"millrace.order_by": "subject"})
	}
	return create("max_ack_pending", 1)
}

func (w *keyedWork) work(c *conn, batch int, work time.Duration, until time.Time) error {
	pull := []byte("$JS.API.CONSUMER.MSG.NEXT." + w.stream.Name + "." + w.consumer)
	for w.done.Load() < w.messages*9/10 {
		left := time.Until(until)
		if left < time.Millisecond {
			break
		}
		c.publish(pull, []byte(c.inbox+"pull"), fmt.Appendf(nil, `{"batch":%d,"expires":%d}`, batch, left))
		for range batch {
			m, err := c.next()
			if err != nil {
				return err
			} else if status := m.status(); strings.HasPrefix(string(status), "408") {
				break
			} else if err := w.handle(c, m, work); err != nil {
				return err
			}
		}
	}
	return c.ping()
}

func (w *keyedWork) handle(c *conn, m *message, work time.Duration) error {
	n, err := w.payloads.number(m.payload)
	if err := cmp.Or(w.payloads.expect(m, w.table.at(n), n), err); err != nil {
		return err
	}
	next := &w.next[n%w.table.len()]
	if !next.CompareAndSwap(n, inHand) {
		return fmt.Errorf("message %d is out of its key's order, or its key is being worked on", n)
	}
	time.Sleep(work)
	next.Store(n + w.table.len())
	w.done.Add(1)
	c.publish(m.reply, nil, []byte("+ACK"))
	return nil
}
