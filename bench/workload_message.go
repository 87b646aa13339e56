package main

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// messageGet asks the API for messages at random sequences.
func messageGet(messages, window int) func(*trial) error {
	return func(t *trial) error {
		d := t.plainDataset(messages)
		c, err := t.startWith(d)
		if err != nil {
			return err
		}
		subject := []byte("$JS.API.STREAM.MSG.GET." + d.stream.Name)
		var reply, body []byte
		var stored message
		p := &pipeline{conn: c, window: t.inFlight(window)}
		p.send = func(n uint64) {
			reply = c.appendReply(reply[:0], n)
			body = append(strconv.AppendUint(append(body[:0], `{"seq":`...), t.randomKey(n, d)+1, 10), '}')
			c.publish(subject, reply[1:], body)
		}
		p.check = func(n uint64, m *message) (err error) {
			stored.subject = stringAfter(m.payload, `"subject":"`)
			stored.payload, err = base64.StdEncoding.AppendDecode(stored.payload[:0], stringAfter(m.payload, `"data":"`))
			if err != nil || len(stored.subject) == 0 {
				return fmt.Errorf("a get was answered with %.300s", m.payload)
			}
			return t.inOrder(d)(t.randomKey(n, d), &stored)
		}
		run := func(until time.Time) (uint64, error) { return p.run(until, unlimited) }
		return t.measure(load{run: run, latencies: []*histogram{&p.latency}})
	}
}

// stringAfter scans JSON for a string that needs no unescaping.
func stringAfter(json []byte, opening string) []byte {
	_, rest, _ := bytes.Cut(json, []byte(opening))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}

// A refilled stream is one that a workload removes messages from, and that is
// emptied and filled again, untimed. It then holds the latest dataset's worth.
type refilled struct {
	*trial
	data dataset
	conn *conn
	more *pipeline
	left uint64
}

func (t *trial) startRefilled(streams, messages int) ([]*refilled, error) {
	all := make([]*refilled, streams)
	for i := range all {
		d := t.plainDataset(messages)
		d.messages = max(1, d.messages/d.table.len()) * d.table.len() // the same share for every subject
		all[i] = &refilled{trial: t, data: d, left: d.messages}
	}
	if err := t.startLoaded(func() error { return forStreams(all, func(r *refilled) error { return t.store(r.data) }) }); err != nil {
		return nil, err
	}
	c, err := t.connect(0)
	if err != nil {
		return nil, err
	}
	return all, forStreams(all, func(r *refilled) error {
		r.conn, r.more = c, t.publisher(c, r.data)
		return r.expectLeft()
	})
}

func forStreams(streams []*refilled, step func(*refilled) error) error {
	for _, r := range streams {
		if err := step(r); err != nil {
			return err
		}
	}
	return nil
}

// first returns the number of the first message of the latest filling.
func (r *refilled) first() uint64 { return r.more.next - r.data.messages }

func (r *refilled) refill() error {
	if r.left == r.data.messages {
		return nil
	}
	if r.left > 0 {
		if err := r.purge(nil, r.left); err != nil {
			return err
		}
	}
	r.left = r.data.messages
	_, err := r.more.run(r.deadline, r.left)
	return err
}

func (r *refilled) purge(request any, want uint64) error {
	var response struct{ Purged uint64 }
	if err := r.conn.api("STREAM.PURGE."+r.data.stream.Name, request, &response); err != nil {
		return err
	}
	if response.Purged != want {
		return fmt.Errorf("purge %v removed %d messages, want %d", request, response.Purged, want)
	}
	r.left -= want
	return nil
}

func (r *refilled) expectLeft() error {
	return r.expectStream(r.conn, r.data.stream.Name, r.left, r.more.next)
}

func (r *refilled) expectGone(n uint64) error {
	_, err := r.conn.storedMessage(r.data.stream.Name, messageQuery{Seq: n + 1})
	if err == nil || !strings.Contains(err.Error(), "10037") {
		return fmt.Errorf("getting removed message %d: error %v, want 10037", n, err)
	}
	return nil
}

// A purgeKind gives a request that removes the first message and others, and how many in all.
type purgeKind func(d dataset) (request any, purged uint64)

func purgeWhole(d dataset) (any, uint64) { return nil, d.messages }

func purgeKeeping(d dataset) (any, uint64) {
	return map[string]uint64{"keep": d.messages / 10}, d.messages - d.messages/10
}

func purgeFiltered(d dataset) (any, uint64) {
	subject := d.table.at(0)
	group := string(subject[:bytes.LastIndexByte(subject, '.')+1])
	return map[string]string{"filter": group + "*"}, d.table.selection(group).countBelow(d.messages)
}

// purges purges each of the streams once in a run.
func purges(kind purgeKind, streams, messages int) func(*trial) error {
	return func(t *trial) error {
		all, err := t.startRefilled(streams, messages)
		if err != nil {
			return err
		}
		run := func(time.Time) (total uint64, err error) {
			err = forStreams(all, func(r *refilled) error {
				request, purged := kind(r.data)
				total += purged
				return r.purge(request, purged)
			})
			return total, err
		}
		verify := func(r *refilled) error { return cmp.Or(r.expectGone(r.first()), r.expectLeft()) }
		return t.measure(load{
			prepare: func() error { return forStreams(all, (*refilled).refill) },
			run:     run,
			verify:  func() error { return forStreams(all, verify) },
		})
	}
}

// deletions removes messages one at a time and in random order, up to half of each filling.
func deletions(messages int, erase bool) func(*trial) error {
	return func(t *trial) error {
		all, err := t.startRefilled(1, messages)
		if err != nil {
			return err
		}
		r := all[0]
		order, half := t.random.Perm(int(r.data.messages)), r.data.messages/2
		prepare := func() error {
			if r.left > half {
				return nil
			}
			return r.refill()
		}
		run := func(until time.Time) (deleted uint64, err error) {
			for ; err == nil && r.left > half && time.Now().Before(until); deleted++ {
				r.left--
				request := map[string]any{"seq": r.first() + uint64(order[r.left]) + 1, "no_erase": !erase}
				err = r.conn.api("STREAM.MSG.DELETE."+r.data.stream.Name, request, nil)
			}
			return deleted, err
		}
		verify := func() error {
			if err := r.expectGone(r.first() + uint64(order[r.left])); err != nil {
				return err
			}
			kept := r.first() + uint64(order[r.left-1])
			if err := t.expectSamples(r.conn, r.data, kept, kept+1); err != nil {
				return err
			}
			return r.expectLeft()
		}
		return t.measure(load{prepare: prepare, run: run, verify: verify})
	}
}
