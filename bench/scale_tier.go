package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	tierBytes      = 10_000_000_000
	tierLocalBytes = "256MB"
	tierDiskBound  = 650_000_000
)

// bucketPlace is where a trial keeps its objects: a prefix of its own in the bucket that -s3 names.
type bucketPlace struct{ host, bucket, prefix string }

func (t *trial) newBucketPlace() (bucketPlace, error) {
	u, err := url.Parse(t.opts.s3)
	if err != nil || u.Scheme != "http" || len(u.Path) < 2 {
		return bucketPlace{}, errors.New("needs -s3 http://HOST:PORT/BUCKET")
	}
	return bucketPlace{u.Host, u.Path[1:], fmt.Sprintf("loadgen-%d/", time.Now().UnixNano())}, nil
}

// restartWith has the server reach the bucket at that address.
func (t *trial) restartWith(p bucketPlace, host string) (*conn, error) {
	t.servers.stop(syscall.SIGKILL)
	t.settings = fmt.Sprintf("%s\nobject_store { bucket: %q, prefix: %q, endpoint: %q, region: us-east-1 }",
		t.opts.contenders[0].JetStream, p.bucket, p.prefix, "http://"+host)
	if err := t.start(); err != nil {
		return nil, err
	}
	return t.connect(0)
}

func (t *trial) tieredStream() streamConfig {
	config := t.fileStream("S", "s")
	config.Metadata = map[string]string{"millrace.local_bytes": tierLocalBytes}
	return config
}

func tierSubject(out []byte, n uint64) []byte { return numbered(out, "s.", n%100) }

// tierLarge stores 10 GB, kills the server, and replays all of it: straight from the service, and as if that were far away.
func tierLarge(t *trial) error {
	place, err := t.newBucketPlace()
	if err != nil {
		return err
	}
	c, err := t.restartWith(place, place.host)
	if err == nil {
		err = t.createStream(c, t.tieredStream())
	}
	if err != nil {
		return err
	}
	messages := uint64(tierBytes / t.payloads.size)
	peak, began := t.watchDisk(), time.Now()
	for step, n := messages/1000, uint64(0); n < messages && err == nil; n += step {
		time.Sleep(time.Until(began.Add(time.Duration(float64(n) * float64(t.payloads.size) * 1e3 / t.opts.tierRate))))
		err = t.fill(c, n, min(messages, n+step), tierSubject)
	}
	if err != nil {
		return err
	}
	t.note(tierBytes/1e6/time.Since(began).Seconds(), "published, MB/s")
	if _, err = t.crash("full", func(c *conn) error { return t.expectStream(c, "S", messages, messages) }); err != nil {
		return err
	}
	for last := int64(-1); t.servers.diskBytes() != last; time.Sleep(5 * time.Second) {
		last = t.servers.diskBytes()
	}
	t.note(float64(peak())/1e6, "disk at its largest, MB")
	t.note(float64(t.servers.diskBytes())/1e6, "disk at rest, MB")
	if t.servers.diskBytes() > tierDiskBound {
		return fmt.Errorf("the store takes %d bytes", t.servers.diskBytes())
	}
	far, err := newDetour(place.host, 30*time.Millisecond, 90e6)
	if err != nil {
		return err
	}
	defer far.Close()
	err = errors.Join(
		t.compareReplay(place, place.host, "near", messages),
		t.compareReplay(place, far.Addr().String(), "far", messages/5))
	if c, err2 := t.restartWith(place, place.host); err2 == nil {
		err = errors.Join(err, c.api("STREAM.DELETE.S", nil, nil))
		time.Sleep(10 * time.Second) // for the objects to go
	}
	return err
}

// watchDisk samples the store's size until its result is called.
func (t *trial) watchDisk() func() int64 {
	var peak atomic.Int64
	ticker := time.NewTicker(100 * time.Millisecond)
	go func() {
		for {
			select {
			case <-ticker.C:
				peak.Store(max(peak.Load(), t.servers.diskBytes()))
			case <-t.done:
				return
			}
		}
	}()
	return func() int64 { ticker.Stop(); return peak.Load() }
}

func (t *trial) compareReplay(p bucketPlace, host, label string, messages uint64) error {
	c, err := t.restartWith(p, host)
	if err != nil {
		return err
	}
	reader, err := t.newPuller(c, []*conn{c}, "S", label, "", false)
	if err != nil {
		return err
	}
	var subject []byte
	reader.expect = func(n uint64, m *message) error {
		subject = tierSubject(subject[:0], n)
		return t.payloads.expect(m, subject, n)
	}
	began := time.Now()
	for reader.request(messages); reader.received < messages; reader.request(messages) {
		if _, err := reader.receive(); err != nil {
			return err
		}
	}
	// Records are longer than payloads by a head and a subject.
	bytes := messages * uint64(t.payloads.size+34)
	t.note(float64(bytes)/1e6/time.Since(began).Seconds(), "%s: replay, MB/s", label)
	t.note(memoryMiB(t.servers.processes(), "VmHWM"), "%s: replay's peak RSS, MiB", label)
	for _, threads := range []string{"1", "4"} {
		out, err := exec.Command("java", "-cp", t.opts.jnats, "Download.java",
			"http://"+host, p.bucket, p.prefix, strconv.FormatUint(bytes, 10), threads).Output()
		rate, parseErr := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		if err = errors.Join(err, parseErr); err != nil {
			return fmt.Errorf("downloading: %w", err)
		}
		t.note(rate, "%s: download, %s at a time, MB/s", label, threads)
	}
	return nil
}

// tierTrouble publishes to an untiered stream, and to tiered ones whose bucket is slow, silent or gone, in turns.
func tierTrouble(t *trial) error {
	place, err := t.newBucketPlace()
	if err != nil {
		return err
	}
	slow, err := newDetour(place.host, time.Second, 1e6)
	if err != nil {
		return err
	}
	defer slow.Close()
	silent, err := newDetour(place.host, time.Hour, 1)
	if err != nil {
		return err
	}
	defer silent.Close()
	closed, err := freeAddresses(1)
	if err != nil {
		return err
	}
	cases := []struct{ name, host string }{
		{"untiered", place.host}, {"slow", slow.Addr().String()}, {"silent", silent.Addr().String()}, {"down", closed[0]},
	}
	messages := uint64(min(3_000_000_000/t.payloads.size, 15_000_000))
	rates := map[string][]float64{}
	for round := range 5 * len(cases) {
		each := cases[(round+round/len(cases))%len(cases)]
		config := t.tieredStream()
		if each.name == "untiered" {
			config.Metadata = nil
		}
		rate, err := t.publishRate(place, each.host, config, messages)
		if err != nil {
			return fmt.Errorf("%s: %w", each.name, err)
		}
		rates[each.name] = append(rates[each.name], rate)
	}
	for name, found := range rates {
		slices.Sort(found)
		t.note(found[len(found)/2], "%s: published, thousand a second", name)
	}
	return nil
}

func (t *trial) publishRate(p bucketPlace, host string, config streamConfig, messages uint64) (float64, error) {
	c, err := t.restartWith(p, host)
	if err == nil {
		err = t.createStream(c, config)
	}
	warm := messages / 4
	if err == nil {
		err = t.fill(c, 0, warm, tierSubject)
	}
	began := time.Now()
	if err == nil {
		err = t.fill(c, warm, messages, tierSubject)
	}
	rate := float64(messages-warm) / 1000 / time.Since(began).Seconds()
	if err == nil {
		err = errors.Join(t.expectStream(c, "S", messages, messages), c.api("STREAM.DELETE.S", nil, nil))
	}
	t.servers.stop(syscall.SIGTERM)
	return rate, err
}

// newDetour passes connections on to a host. Each answer begins late, and each direction has at most that rate.
func newDetour(host string, latency time.Duration, bytesPerSecond float64) (net.Listener, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			far, err := net.Dial("tcp", host)
			if err != nil {
				near.Close()
				continue
			}
			var asked atomic.Bool
			go pace(far, near, bytesPerSecond, func() { asked.Store(true) })
			go pace(near, far, bytesPerSecond, func() {
				if asked.Swap(false) {
					time.Sleep(latency)
				}
			})
		}
	}()
	return l, nil
}

func pace(to io.WriteCloser, from io.Reader, bytesPerSecond float64, beforeWrite func()) {
	defer to.Close()
	buffer := make([]byte, 256<<10)
	for due := time.Now(); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		beforeWrite()
		if time.Since(due) > 10*time.Millisecond {
			due = time.Now()
		}
		due = due.Add(time.Duration(float64(n) / bytesPerSecond * 1e9))
		time.Sleep(time.Until(due))
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
