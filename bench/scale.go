package main

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A study shows how a server or a cluster behaves at scale. It reports its own figures, with no comparison.
type study struct {
	name    string
	servers int
	prefix  string // shell words before the server's command
	run     func(*trial) error
}

var studies = []study{
	{"large-stream", 1, "MILLRACE_JAVA_OPTS=-Xmx256m exec ", largeStream},
	{"many-subjects", 1, "MILLRACE_JAVA_OPTS=-Xmx2g exec ", manySubjects},
	{"many-streams", 1, "ulimit -n 1024; exec ", manyStreams},
	{"bucket-compaction", 1, "", bucketCompaction},
	{"queue-compaction", 1, "", queueCompaction},
	{"dead-letters", 1, "", deadLetters},
	{"many-groups", 3, "", manyGroups},
	{"wiped-node", 3, "MILLRACE_JAVA_OPTS=-Xmx256m exec ", wipedNode},
	{"frozen-node", 3, "MILLRACE_JAVA_OPTS=-Xmx256m exec ", frozenNode},
	{"tier-large", 1, "", tierLarge},
	{"tier-trouble", 1, "", tierTrouble},
}

const (
	needles    = 1000 // messages that each timed query concerns, whatever the stream's size
	queryTries = 5
)

func runStudies(patterns []string, opts *options) error {
	chosen, err := choose(slices.Concat(studies, soaks), patterns, func(s study) []string {
		if strings.HasPrefix(s.name, "soak-") {
			return []string{s.name, "soak"}
		}
		if strings.HasPrefix(s.name, "tier-") {
			return []string{s.name, "tier"}
		}
		return []string{s.name, "all"}
	})
	if err != nil {
		return err
	}
	opts.limit = 15*time.Minute + opts.warmup + opts.soak
	for _, s := range chosen {
		fmt.Fprintln(opts.out, s.name)
		server := opts.contenders[0]
		server.Command = s.prefix + server.Command
		figures, err := runTrial(workload{name: s.name, servers: s.servers, run: s.run}, server, opts)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		for _, name := range slices.Sorted(maps.Keys(figures)) {
			fmt.Fprintf(opts.out, "  %-48s %10.2f\n", name, figures[name])
		}
	}
	return nil
}

func (t *trial) note(value float64, format string, args ...any) {
	t.result[metric(fmt.Sprintf(format, args...))] = value
}

// fill publishes messages from..to-1, with one acknowledgement per batch.
func (t *trial) fill(c *conn, from, to uint64, subject func(out []byte, n uint64) []byte) error {
	frames, buffer := newFramer(&t.payloads), []byte{}
	const batch, batches = 512, 8
	for n, unanswered := from, 0; n < to || unanswered > 0; {
		if n < to && unanswered < batches {
			for last := min(n+batch, to) - 1; n < last; n++ {
				buffer = subject(buffer[:0], n)
				frames.publish(c, buffer, n)
			}
			frames.request(c, subject(buffer[:0], n), n)
			n, unanswered = n+1, unanswered+1
			continue
		}
		m, err := c.next()
		if err == nil {
			_, err = ackSequence(m.payload)
		}
		if err != nil {
			return fmt.Errorf("storing message %d: %w", n, err)
		}
		unanswered--
	}
	return nil
}

func numbered(out []byte, prefix string, n uint64) []byte {
	return strconv.AppendUint(append(out, prefix...), n, 10)
}

// crash kills the server, and times its successor until ready has succeeded.
func (t *trial) crash(label string, ready func(*conn) error) (*conn, error) {
	t.servers.stop(syscall.SIGKILL)
	began := time.Now()
	if err := t.start(); err != nil {
		return nil, err
	}
	c, err := t.connect(0)
	if err == nil {
		err = ready(c)
	}
	t.note(milliseconds(time.Since(began)), "%s: restart after kill -9, ms", label)
	return c, err
}

// timeQuery notes the median time of a query that gets a different number each time.
func (t *trial) timeQuery(label, name string, query func(try uint64) error) error {
	var times []float64
	for try := range uint64(queryTries) {
		began := time.Now()
		if err := query(try); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		times = append(times, milliseconds(time.Since(began)))
	}
	slices.Sort(times)
	t.note(times[len(times)/2], "%s: %s, ms", label, name)
	return nil
}

// timeQueries asks about the stream S, in which each filter(try) matches `needles` messages.
func (t *trial) timeQueries(c *conn, label string, messages uint64, filter, subject func(try uint64) string) error {
	consumer := func(config map[string]any, pending uint64) error {
		var info consumerInfo
		err := c.api("CONSUMER.CREATE.S", map[string]any{"stream_name": "S", "config": config}, &info)
		if err == nil && info.Pending != pending {
			err = fmt.Errorf("%d pending, want %d", info.Pending, pending)
		}
		return err
	}
	var times [queryTries]string
	for try := range uint64(queryTries) {
		var stored struct{ Message struct{ Time string } }
		if err := c.api("STREAM.MSG.GET.S", messageQuery{Seq: messages / 8 * (try + 1)}, &stored); err != nil {
			return err
		}
		times[try] = stored.Message.Time
	}
	return errors.Join(
		t.timeQuery(label, "last by subject", func(try uint64) error {
			_, err := c.storedMessage("S", messageQuery{LastSubject: subject(try)})
			return err
		}),
		t.timeQuery(label, "consumer by start time", func(try uint64) error {
			config := map[string]any{"deliver_policy": "by_start_time", "opt_start_time": times[try]}
			return consumer(config, messages-messages/8*(try+1)+1)
		}),
		t.timeQuery(label, "new filtered consumer, drained", func(try uint64) error {
			p, err := t.newPuller(c, []*conn{c}, "S", "C"+strconv.FormatUint(try, 10), filter(try), false)
			if err != nil {
				return err
			}
			p.expect = func(_ uint64, m *message) error {
				_, err := t.payloads.number(m.payload)
				return err
			}
			return t.drain(p, needles, t.deadline)
		}),
		t.timeQuery(label, "filtered purge", func(try uint64) error {
			var reply struct{ Purged uint64 }
			err := c.api("STREAM.PURGE.S", map[string]any{"filter": filter(try + queryTries)}, &reply)
			if err == nil && reply.Purged != needles {
				err = fmt.Errorf("purged %d", reply.Purged)
			}
			return err
		}))
}

// atTwoSizes studies a stream, and then a new one of ten times the size.
func (t *trial) atTwoSizes(small uint64, each func(c *conn, label string, messages uint64) error) error {
	for _, messages := range []uint64{small, 10 * small} {
		t.servers.stop(syscall.SIGKILL)
		if err := t.start(); err != nil {
			return err
		}
		c, err := t.connect(0)
		if err == nil && messages != small {
			err = c.api("STREAM.DELETE.S", nil, nil)
		}
		if err == nil {
			err = t.createStream(c, t.fileStream("S", "s"))
		}
		if err == nil {
			err = each(c, fmt.Sprintf("%02dM", messages/1_000_000), messages)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// largeStream spreads a few rare subjects evenly among 10,000 common ones.
func largeStream(t *trial) error {
	return t.atTwoSizes(5_000_000, func(c *conn, label string, messages uint64) error {
		spacing := messages / needles / (2 * queryTries)
		began := time.Now()
		err := t.fill(c, 0, messages, func(out []byte, n uint64) []byte {
			if n%spacing == 0 {
				return numbered(out, "s.rare.", n/spacing%(2*queryTries))
			}
			return numbered(out, "s.common.", n%10_000)
		})
		if err != nil {
			return err
		}
		t.note(float64(messages)/time.Since(began).Seconds()/1000, "%s: stored, thousand a second", label)
		t.note(memoryMiB(t.servers.processes(), "VmHWM"), "%s: peak RSS, MiB", label)
		if c, err = t.crash(label, func(c *conn) error { return t.expectStream(c, "S", messages, messages) }); err != nil {
			return err
		}
		rare := func(try uint64) string { return string(numbered(nil, "s.rare.", try)) }
		return t.timeQueries(c, label, messages, rare, rare)
	})
}

// manySubjects gives every message a subject of its own, in groups of `needles` that lie all over the stream.
func manySubjects(t *trial) error {
	var heap []float64
	err := t.atTwoSizes(1_000_000, func(c *conn, label string, messages uint64) error {
		groups := messages / needles
		subject := func(out []byte, n uint64) []byte {
			return numbered(numbered(out, "s.group", n%groups), ".device-", 10_000_000+n)
		}
		if err := t.fill(c, 0, messages, subject); err != nil {
			return err
		}
		c, err := t.crash(label, func(c *conn) error { return t.expectStream(c, "S", messages, messages) })
		if err != nil {
			return err
		}
		// The index of prefixes is built in the first seconds after a start.
		time.Sleep(10 * time.Second)
		err = t.timeQueries(c, label, messages,
			func(try uint64) string { return string(numbered(nil, "s.group", try)) + ".*" },
			func(try uint64) string { return string(subject(nil, try*1234)) })
		if err != nil {
			return err
		}
		// Caches are empty after a clean restart, so what is on the heap then is the subjects.
		t.servers.stop(syscall.SIGTERM)
		if err = t.start(); err == nil {
			_, err = t.connect(0)
		}
		if err != nil {
			return err
		}
		time.Sleep(8 * time.Second)
		bytes, err := t.liveHeapBytes()
		heap = append(heap, bytes)
		return err
	})
	if err == nil {
		t.note((heap[1]-heap[0])/9_000_000, "heap per subject of 27 bytes, bytes")
	}
	return err
}

func (t *trial) liveHeapBytes() (float64, error) {
	histogram, err := exec.Command("jcmd", strconv.Itoa(t.servers.nodes[0].leader), "GC.class_histogram").Output()
	if err != nil {
		return 0, fmt.Errorf("jcmd: %w", err)
	}
	words := strings.Fields(string(histogram))
	return strconv.ParseFloat(words[len(words)-1], 64)
}

func manyStreams(t *trial) error {
	const streams, each = 10_000, 200
	if err := t.start(); err != nil {
		return err
	}
	c, err := t.connect(0)
	began := time.Now()
	for i := uint64(0); i < streams && err == nil; i++ {
		name := string(numbered(nil, "S", i))
		err = t.createStream(c, t.fileStream(name, name))
	}
	if err != nil {
		return err
	}
	t.note(time.Since(began).Seconds(), "10,000 streams created one by one, s")
	subject := func(out []byte, n uint64) []byte { return append(numbered(out, "S", n%streams), ".x"...) }
	began = time.Now()
	if err := t.fill(c, 0, streams*each, subject); err != nil {
		return err
	}
	t.note(streams*each/time.Since(began).Seconds()/1000, "round robin over them, thousand a second")
	t.note(memoryMiB(t.servers.processes(), "VmHWM"), "peak RSS, MiB")
	c, err = t.crash("2M messages", func(c *conn) error { return c.api("STREAM.INFO.S0", nil, nil) })
	for i := uint64(0); i < streams && err == nil; i++ {
		name := string(numbered(nil, "S", i))
		err = errors.Join(
			t.expectStream(c, name, each, each),
			t.expectStored(c, name, messageQuery{Seq: 1}, subject(nil, i), i))
	}
	return err
}

// noteSettled waits until the store has stopped shrinking, and compares it with the stream's live bytes.
func (t *trial) noteSettled(c *conn) error {
	t.note(float64(t.servers.diskBytes())/(1<<20), "store when the load ends, MiB")
	time.Sleep(15 * time.Second)
	var info struct{ State struct{ Bytes float64 } }
	err := c.api("STREAM.INFO.S", nil, &info)
	t.note(float64(t.servers.diskBytes())/(1<<20), "store 15 s later, MiB")
	t.note(info.State.Bytes/(1<<20), "live, MiB")
	return err
}

func bucketCompaction(t *trial) error {
	const keys = 200_000
	stream := t.fileStream("S", "s")
	stream.MaxMsgsPerSubject = 1
	c, err := t.startWith(dataset{stream: stream, table: tableOf("s.x")})
	if err == nil {
		err = t.fill(c, 0, 100*keys, func(out []byte, n uint64) []byte { return numbered(out, "s.key.", mix(n)%keys) })
	}
	if err != nil {
		return err
	}
	return t.noteSettled(c)
}

func queueCompaction(t *trial) error {
	const rounds, jobs = 100, 100_000
	stream := t.fileStream("S", "s")
	stream.Retention = "workqueue"
	c, err := t.startWith(dataset{stream: stream, table: tableOf("s.stuck"), messages: 1})
	if err != nil {
		return err
	}
	p, err := t.newPuller(c, []*conn{c}, "S", "worker", "s.job", true)
	if err != nil {
		return err
	}
	p.expect = func(n uint64, m *message) error { return t.payloads.expect(m, []byte("s.job"), n) }
	for done := uint64(0); done < rounds*jobs && err == nil; done += jobs {
		err = t.fill(c, done, done+jobs, func(out []byte, _ uint64) []byte { return append(out, "s.job"...) })
		for p.request(done + jobs); p.received < p.requested && err == nil; p.request(done + jobs) {
			_, err = p.receive()
		}
	}
	if err == nil {
		err = t.eventually(func() error { return t.expectStream(c, "S", 1, rounds*jobs+1) })
	}
	if err != nil {
		return err
	}
	return t.noteSettled(c)
}
