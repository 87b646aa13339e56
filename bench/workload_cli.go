package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

var cliWorkloads = []workload{
	{"cli-pubsub", "delivery", 1, cliPubSub},
	{"cli-pubsub-16k", "delivery", 1, withLargePayloads(cliPubSub)},
	{"cli-request", "round trip", 1, cliRequest},
	{"cli-publish", "acknowledged publish", 1, cliPublish},
	{"cli-publish-16k", "acknowledged publish", 1, withLargePayloads(cliPublish)},
	{"cli-consume", "delivery and its ack", 1, cliRead("consume")},
	{"cli-consume-16k", "delivery and its ack", 1, withLargePayloads(cliRead("consume"))},
	{"cli-fetch", "delivery and its ack", 1, cliRead("fetch")},
	{"cli-ordered", "delivery", 1, cliRead("ordered")},
	{"cli-kv-put", "acknowledged put", 1, cliPut},
	{"cli-kv-get", "get", 1, cliGet},
	{"cli-kv-get-16k", "get", 1, withLargePayloads(cliGet)},
}

const (
	cliRoundTrips = 3000 // in one command that waits for each answer
	cliBucket     = "benchbucket"
)

// A natsBench runs one `nats bench` after another, and takes their own timings,
// which leave out starting and connecting.
type natsBench struct {
	*trial
	admin *conn
	usage clientUsage
}

// cliBurst returns the messages in one command. `nats bench pub` does not wait for
// its subscriber, so they must fit what a server buffers for one: 64 MB.
func (t *trial) cliBurst() uint64 { return uint64(min(150_000, 48_000_000/(t.payloads.size+64))) }

func startNatsBench(t *trial) (b *natsBench, err error) {
	t.servers.extra = func(n *node) string { return fmt.Sprintf("http: %q\n", n.routes) }
	if err := t.start(); err != nil {
		return nil, err
	}
	b = &natsBench{trial: t}
	b.admin, err = t.connect(0)
	return b, err
}

// A benchCommand is a `nats bench` under way.
type benchCommand struct {
	// finish waits for it, and returns how long it says that its messages took.
	finish func() (time.Duration, error)
	kill   func()
}

func (b *natsBench) launch(messages uint64, words ...string) (*benchCommand, error) {
	results := filepath.Join(b.servers.dir, strings.Join(words[:2], "-")+".csv")
	cmd, complaints := b.clientCommand(b.opts.nats, slices.Concat([]string{"bench"}, words, []string{
		"--no-context", "--server", b.clientURL(), "--no-progress", "--csv", results,
		"--msgs", strconv.FormatUint(messages, 10), "--size", strconv.Itoa(b.payloads.size),
	})...)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	finish := func() (time.Duration, error) {
		err := cmd.Wait()
		b.usage.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		if err != nil {
			return 0, fmt.Errorf("nats bench %s: %w: %q", words[0], err, complaints.Bytes()[max(0, complaints.Len()-300):])
		}
		defer os.Remove(results)
		text, err := os.ReadFile(results)
		if err != nil {
			return 0, err
		}
		return benchDuration(text, int(messages)*b.payloads.size)
	}
	return &benchCommand{finish: finish, kill: func() { cmd.Process.Kill() }}, nil
}

// benchDuration reads the CSV file of one client, which must have handled that
// many bytes of payload. Its count of messages is no use: acks and replies are in it.
func benchDuration(text []byte, payloadBytes int) (time.Duration, error) {
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err == nil && len(rows) == 2 {
		handled, seconds := slices.Index(rows[0], "MsgBytes"), slices.Index(rows[0], "DurationSecs")
		if handled >= 0 && seconds >= 0 && atoi(rows[1][handled]) == payloadBytes {
			return time.ParseDuration(rows[1][seconds] + "s")
		}
	}
	return 0, fmt.Errorf("nats bench reports %q for %d bytes", text, payloadBytes)
}

// complete runs a command to its end.
func (b *natsBench) complete(messages uint64, words ...string) (time.Duration, error) {
	command, err := b.launch(messages, words...)
	if err != nil {
		return 0, err
	}
	return command.finish()
}

func (b *natsBench) timed(messages uint64, words ...string) (uint64, error) {
	took, err := b.complete(messages, words...)
	b.usage.timed += took
	return messages, err
}

// listen starts a command, and returns once the server knows of its subscription.
func (b *natsBench) listen(messages uint64, subject string, words ...string) (*benchCommand, error) {
	command, err := b.launch(messages, append(words, subject)...)
	if err != nil {
		return nil, err
	}
	monitor := http.Client{Timeout: time.Second}
	return command, b.eventually(func() error {
		response, err := monitor.Get("http://" + b.servers.nodes[0].routes + "/connz?subs=1")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); !bytes.Contains(body, []byte(`"`+subject)) {
			return errors.New("nats bench has not subscribed")
		}
		return nil
	})
}

func (b *natsBench) measure(l load) error {
	l.client = func() clientUsage { return b.usage }
	return b.trial.measure(l)
}

func cliPubSub(t *trial) error {
	b, err := startNatsBench(t)
	if err != nil {
		return err
	}
	return b.measure(load{run: func(time.Time) (uint64, error) {
		subject := t.word() + "." + t.word()
		subscriber, err := b.listen(t.cliBurst(), subject, "sub")
		if err != nil {
			return 0, err
		}
		sending, err := b.complete(t.cliBurst(), "pub", subject)
		if err != nil {
			return 0, err
		}
		receiving, err := subscriber.finish()
		b.usage.timed += max(sending, receiving)
		return t.cliBurst(), err
	}})
}

func cliRequest(t *trial) error {
	b, err := startNatsBench(t)
	if err != nil {
		return err
	}
	return b.measure(load{run: func(time.Time) (uint64, error) {
		subject := t.word() + "." + t.word()
		service, err := b.listen(cliRoundTrips, subject, "service", "serve")
		if err != nil {
			return 0, err
		}
		defer service.finish()
		defer service.kill()
		return b.timed(cliRoundTrips, "service", "request", subject)
	}})
}

func cliPublish(t *trial) error {
	b, err := startNatsBench(t)
	if err != nil {
		return err
	}
	root := t.word()
	stream, subject, stored := t.fileStream(strings.ToUpper(root), root), root+"."+t.word(), uint64(0)
	return b.measure(load{
		prepare: func() error {
			if stored+t.cliBurst() > t.messageBudget() {
				if err := t.deleteStreams(b.admin, stream); err != nil {
					return err
				}
				stored = 0
			}
			return t.createStream(b.admin, stream)
		},
		run: func(time.Time) (uint64, error) {
			stored += t.cliBurst()
			return b.timed(t.cliBurst(), "js", "pub", "async", subject, "--stream", stream.Name)
		},
		verify: func() error { return t.expectStream(b.admin, stream.Name, stored, stored) },
	})
}

func cliRead(way string) func(*trial) error {
	return func(t *trial) error {
		b, err := startNatsBench(t)
		if err != nil {
			return err
		}
		root := t.word()
		d := dataset{t.fileStream(strings.ToUpper(root), root), tableOf(root + "." + t.word()), t.cliBurst()}
		if err := t.store(d); err != nil {
			return err
		}
		words := []string{"js", way, "--stream", d.stream.Name}
		l := load{run: func(time.Time) (uint64, error) { return b.timed(d.messages, words...) }}
		if way == "ordered" {
			return b.measure(l)
		}
		// The command would go on where the last one left its durable consumer.
		var durable *puller
		words = append(words, "--consumer", root)
		l.prepare = func() (err error) {
			durable, err = t.newPuller(b.admin, []*conn{b.admin}, d.stream.Name, root, "", true)
			return err
		}
		l.verify = func() error {
			durable.received = d.messages
			if err := t.settle(durable, 0); err != nil {
				return err
			}
			return b.admin.api("CONSUMER.DELETE."+durable.consumer, nil, nil)
		}
		return b.measure(l)
	}
}

func cliPut(t *trial) error {
	b, err := startNatsBench(t)
	if err != nil {
		return err
	}
	var puts uint64
	return b.measure(load{
		run: func(time.Time) (uint64, error) {
			puts += cliRoundTrips
			return b.timed(cliRoundTrips, "kv", "put")
		},
		verify: func() error { return t.expectStream(b.admin, "KV_"+cliBucket, cliRoundTrips, puts) },
	})
}

func cliGet(t *trial) error {
	b, err := startNatsBench(t)
	if err != nil {
		return err
	}
	if _, err := b.complete(cliRoundTrips, "kv", "put"); err != nil {
		return err
	}
	return b.measure(load{run: func(time.Time) (uint64, error) { return b.timed(cliRoundTrips, "kv", "get") }})
}
