package main

import (
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"
)

// maxSoak keeps request numbers within the eight hex digits of a reply subject.
const maxSoak = 30 * time.Minute

var soaks = []study{
	{"soak-kv", 1, "", func(t *trial) error { return t.soak(true, false) }},
	{"soak-queue", 1, "", func(t *trial) error { return t.soak(false, true) }},
	{"soak-both", 1, "", func(t *trial) error { return t.soak(true, true) }},
}

// An ackMeter counts a pipeline's acknowledgements, and the gaps between them.
// One goroutine calls ack, and another take.
type ackMeter struct {
	name       string
	last       time.Duration
	acks       atomic.Uint64
	longestGap atomic.Int64

	rates  []float64 // for each interval
	stalls []float64
}

func meter(name string, p *pipeline) *ackMeter {
	m, check, began := &ackMeter{name: name}, p.check, time.Now()
	p.check = func(n uint64, reply *message) error {
		m.ack(time.Since(began))
		return check(n, reply)
	}
	return m
}

func (m *ackMeter) ack(now time.Duration) {
	if gap := int64(now - m.last); gap > m.longestGap.Load() {
		m.longestGap.Store(gap)
	}
	m.last = now
	m.acks.Add(1)
}

// take ends an interval. A stall counts in the interval in which it ends.
func (m *ackMeter) take(length time.Duration) (perSecond, stallMillis float64) {
	return float64(m.acks.Swap(0)) / length.Seconds(), milliseconds(time.Duration(m.longestGap.Swap(0)))
}

// soak runs kv-put, js-workqueue or both without a pause, each on one stream that is never replaced.
func (t *trial) soak(withBucket, withQueue bool) error {
	var (
		puts   *overwriter
		queue  *workQueue
		meters []*ackMeter
		err    error
	)
	if withBucket {
		puts, err = t.startOverwriter()
	} else {
		err = t.start()
	}
	if err == nil && withQueue {
		if queue, err = t.newWorkQueue(); err == nil {
			err = queue.prepare()
		}
	}
	if err != nil {
		return err
	}
	from := time.Now().Add(t.opts.warmup)
	until := from.Add(t.opts.soak)
	tasks := []func() error{func() error { return t.printIntervals(meters, from, t.opts.out) }}
	if withBucket {
		meters = append(meters, meter("puts", puts.pipeline))
		tasks = append(tasks, func() error {
			if _, err := puts.run(until, unlimited); err != nil {
				return err
			}
			return puts.verify()
		})
	}
	if withQueue {
		meters = append(meters, meter("jobs", queue.producer))
		queue.admin = queue.producer.conn // an idle connection answers no pings, and is closed within minutes
		tasks = append(tasks, func() error {
			_, err := queue.run(until, unlimited)
			return err
		})
	}
	return t.together(tasks...)
}

// printIntervals prints a row for each interval from the given time on, and notes their summary.
func (t *trial) printIntervals(meters []*ackMeter, from time.Time, out io.Writer) error {
	fmt.Fprintf(out, "  %8s%10s%11s", "second", "RSS MiB", "store MiB")
	for _, m := range meters {
		fmt.Fprintf(out, "%10s%10s", m.name+"/s", "stall ms")
	}
	fmt.Fprintln(out)
	var memory, store []float64
	var last time.Time
	for elapsed := time.Duration(0); elapsed <= t.opts.soak; elapsed += t.opts.interval {
		select {
		case <-time.After(time.Until(from.Add(elapsed))):
		case <-t.done:
			return t.ctx.Err()
		}
		now, row := time.Now(), ""
		for _, m := range meters {
			if rate, stall := m.take(now.Sub(last)); elapsed > 0 {
				m.rates, m.stalls = append(m.rates, rate), append(m.stalls, stall)
				row += fmt.Sprintf("%10.0f%10.1f", rate, stall)
			}
		}
		if last = now; elapsed == 0 {
			continue // the warm-up
		}
		rss, bytes := memoryMiB(t.servers.processes(), "VmRSS"), t.servers.diskBytes()
		memory, store = append(memory, rss), append(store, float64(bytes)/(1<<20))
		fmt.Fprintf(out, "  %8g%10.0f%11d%s\n", elapsed.Seconds(), rss, bytes>>20, row)
		if err := checkDiskBound(bytes); err != nil {
			return err
		}
	}
	for _, m := range meters {
		t.note(median(m.rates), "%s: a second, median interval", m.name)
		t.note(100*slices.Min(m.rates)/median(m.rates), "%s: lowest interval, %% of the median", m.name)
		t.note(100*slices.Max(m.rates)/median(m.rates), "%s: highest interval, %% of the median", m.name)
		t.note(slices.Max(m.stalls), "%s: longest stall, ms", m.name)
	}
	quarter := (len(memory) + 3) / 4
	t.note(median(memory[:quarter]), "RSS: median of the first quarter, MiB")
	t.note(median(memory[len(memory)-quarter:]), "RSS: median of the last quarter, MiB")
	t.note(memoryMiB(t.servers.processes(), "VmHWM"), "RSS: peak, MiB")
	t.note(slices.Max(store), "store: largest, MiB")
	return nil
}
