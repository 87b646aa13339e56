package main

import (
	"fmt"
	"time"
)

// deadLetters terminates every job of a work queue, and times them until all have moved.
func deadLetters(t *trial) error {
	if err := t.start(); err != nil {
		return err
	}
	for _, jobs := range []uint64{1000, 500_000} {
		root := t.word()
		d := dataset{stream: t.fileStream("JOBS"+root, root), table: t.subjects(root, t.words(1), 10), messages: jobs}
		d.stream.Retention = "workqueue"
		if err := t.store(d); err != nil {
			return err
		}
		took, err := t.terminateAll(d, "dead"+root)
		if err != nil {
			return err
		}
		t.note(float64(jobs)/took.Seconds(), "%d jobs: delivered, terminated and moved, a second", jobs)
	}
	return nil
}

func (t *trial) terminateAll(d dataset, target string) (time.Duration, error) {
	c, err := t.connect(0)
	if err != nil {
		return 0, err
	}
	if err := t.createStream(c, t.fileStream(target, target)); err != nil {
		return 0, err
	}
	config := map[string]any{"durable_name": "C", "ack_policy": "explicit", "metadata": map[string]string{"millrace.dead_letter": target + ".jobs"}}
	if err := c.api("CONSUMER.CREATE."+d.stream.Name+".C", map[string]any{"stream_name": d.stream.Name, "config": config}, nil); err != nil {
		return 0, err
	}
	began := time.Now()
	c.publish([]byte("$JS.API.CONSUMER.MSG.NEXT."+d.stream.Name+".C"), []byte(c.inbox+"pull"), fmt.Appendf(nil, `{"batch":%d}`, d.messages))
	for n := range d.messages {
		m, err := c.next()
		if err != nil {
			return 0, err
		} else if err := t.payloads.expect(m, d.table.at(n), n); err != nil {
			return 0, err
		}
		c.publish(m.reply, nil, []byte("+TERM"))
	}
	if err := t.eventually(func() error { return t.expectStream(c, d.stream.Name, 0, d.messages) }); err != nil {
		return 0, err
	}
	return time.Since(began), t.expectStream(c, target, d.messages, d.messages)
}
