package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

const (
	callers         = 8  // requests in flight, as from that many goroutines that share a connection
	setUpInFlight   = 64 // while a workload's streams and consumers are made
	namesPerPage    = 1024
	infosPerPage    = 256
	subjectsPerPage = 100_000
)

// A call is a request, and text that its reply must hold.
type call struct {
	subject, body string
	want          string
}

// expectText scans a reply, since parsing each would cost more than making it does.
func expectText(reply []byte, want string) error {
	refused := bytes.Contains(reply[:min(len(reply), 128)], []byte(`"error"`))
	if !bytes.Contains(reply, []byte(want)) || refused != strings.Contains(want, "err_code") {
		return fmt.Errorf("the reply lacks %s: %.300s", want, reply)
	}
	return nil
}

func expectTimes(reply []byte, marker string, want int) error {
	if got := bytes.Count(reply, []byte(marker)); got != want {
		return fmt.Errorf("the reply has %s %d times, want %d: %.300s", marker, got, want, reply)
	}
	return nil
}

func expectJSON(reply []byte) error {
	if !json.Valid(reply) {
		return fmt.Errorf("the reply is not JSON: %.300s", reply)
	}
	return nil
}

// calling makes the calls in turn, over and over.
func calling(c *conn, window int, calls []call) *pipeline {
	return &pipeline{
		conn: c, window: uint64(window),
		send: func(n uint64) {
			next := &calls[n%uint64(len(calls))]
			c.out = c.appendReply(append(append(c.out, "PUB "...), next.subject...), n)
			c.out = fmt.Appendf(c.out, " %d\r\n%s\r\n", len(next.body), next.body)
		},
		check: func(n uint64, m *message) error {
			if n%1024 == 0 {
				if err := expectJSON(m.payload); err != nil {
					return err
				}
			}
			return expectText(m.payload, calls[n%uint64(len(calls))].want)
		},
	}
}

func (t *trial) measureCalls(c *conn, calls []call) error {
	p := calling(c, callers, calls)
	return t.measure(load{run: func(until time.Time) (uint64, error) { return p.run(until, unlimited) }})
}

// An estate is streams, each with the same number of durable consumers, and the calls that concern each.
type estate struct {
	streams, consumers []asset
}

type asset struct{ create, info, remove call }

func each(assets []asset, pick func(asset) call) []call {
	calls := make([]call, len(assets))
	for i, a := range assets {
		calls[i] = pick(a)
	}
	return calls
}

func creation(a asset) call { return a.create }
func inquiry(a asset) call  { return a.info }
func removal(a asset) call  { return a.remove }

// The Go client writes out every member that has no omitempty.
func (t *trial) streamAsset(name string) asset {
	config := fmt.Sprintf(`{"name":%q,"subjects":["%s.\u003e"],"retention":"limits","max_consumers":0,"max_msgs":0,`+
		`"max_bytes":0,"discard":"old","max_age":0,"max_msgs_per_subject":0,"storage":"file","num_replicas":%d,`+
		`"compression":"none","allow_direct":false,"mirror_direct":false,"consumer_limits":{}}`, name, name, len(t.servers.nodes))
	named := fmt.Sprintf(`"name":%q`, name)
	return asset{
		call{"$JS.API.STREAM.CREATE." + name, config, named},
		call{"$JS.API.STREAM.INFO." + name, "", named},
		call{"$JS.API.STREAM.DELETE." + name, "", `"success":true`},
	}
}

const (
	durableConfig = `"durable_name":%[1]q,"deliver_policy":"all","ack_policy":"explicit","replay_policy":"instant","num_replicas":0`
	// As an ordered consumer is made.
	ephemeralConfig = `"name":%[1]q,"deliver_policy":"by_start_sequence","opt_start_seq":1,"ack_policy":"none",` +
		`"replay_policy":"instant","inactive_threshold":300000000000,"num_replicas":1,"mem_storage":true`
)

func consumerAsset(stream, name, config string) asset {
	body := fmt.Sprintf(`{"stream_name":%[2]q,"config":{`+config+`},"action":""}`, name, stream)
	address, named := stream+"."+name, fmt.Sprintf(`"name":%q`, name)
	return asset{
		call{"$JS.API.CONSUMER.CREATE." + address, body, named},
		call{"$JS.API.CONSUMER.INFO." + address, "", named},
		call{"$JS.API.CONSUMER.DELETE." + address, "", `"success":true`},
	}
}

func (t *trial) newEstate(streams, consumersEach int) (e estate) {
	for _, stream := range t.words(streams) {
		e.streams = append(e.streams, t.streamAsset(stream))
		for _, name := range t.words(consumersEach) {
			e.consumers = append(e.consumers, consumerAsset(stream, name, durableConfig))
		}
	}
	return e
}

// awaitJetStream returns once a stream can be made on every node.
func (t *trial) awaitJetStream() error {
	c, err := t.connect(0)
	if err != nil {
		return err
	}
	defer c.close()
	if err := t.createStream(c, t.fileStream("PROBE", "PROBE")); err != nil {
		return err
	}
	return c.api("STREAM.DELETE.PROBE", nil, nil)
}

// startEstate starts a server that has the streams and consumers, and connects to it.
func (t *trial) startEstate(e estate) (*conn, error) {
	if err := t.start(); err != nil {
		return nil, err
	}
	if err := t.awaitJetStream(); err != nil {
		return nil, err
	}
	c, err := t.connect(0)
	if err != nil {
		return nil, err
	}
	for _, assets := range [][]asset{e.streams, e.consumers} {
		if _, err := calling(c, setUpInFlight, each(assets, creation)).run(t.deadline, uint64(len(assets))); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// measureLives creates all the assets and then deletes them, over and over, beside those of the estate.
func (t *trial) measureLives(e estate, assets []asset, window int) error {
	c, err := t.startEstate(e)
	if err != nil {
		return err
	}
	p := calling(c, window, append(each(assets, creation), each(assets, removal)...))
	return t.measure(load{
		run: func(until time.Time) (lives uint64, err error) {
			for ; err == nil && time.Now().Before(until); lives += uint64(len(assets)) {
				if _, err = p.run(t.deadline, uint64(len(assets))); err == nil {
					_, err = p.run(t.deadline, uint64(len(assets)))
				}
			}
			return lives, err
		},
		verify: func() error {
			return t.eventually(func() error { // a follower may be a moment behind
				var account struct{ Streams, Consumers int }
				err := c.api("INFO", nil, &account)
				if err == nil && (account.Streams != len(e.streams) || account.Consumers != len(e.consumers)) {
					return fmt.Errorf("the account is left with %+v", account)
				}
				return err
			})
		},
	})
}

func streamLives(count, window int) func(*trial) error {
	return func(t *trial) error { return t.measureLives(estate{}, t.newEstate(t.vary(count), 0).streams, window) }
}

func consumerLives(config string, count, window int) func(*trial) error {
	return func(t *trial) error {
		stream := t.word()
		var consumers []asset
		for _, name := range t.words(t.vary(count)) {
			consumers = append(consumers, consumerAsset(stream, name, config))
		}
		return t.measureLives(estate{streams: []asset{t.streamAsset(stream)}}, consumers, window)
	}
}

func askEstate(streams, consumersEach int, calls func(estate) []call) func(*trial) error {
	return func(t *trial) error {
		e := t.newEstate(t.vary(streams), consumersEach)
		c, err := t.startEstate(e)
		if err != nil {
			return err
		}
		return t.measureCalls(c, calls(e))
	}
}

func streamInfos(e estate) []call   { return each(e.streams, inquiry) }
func consumerInfos(e estate) []call { return each(e.consumers, inquiry) }

func mistypedInfos(e estate) []call {
	calls := streamInfos(e)
	for i, c := range calls {
		calls[i] = call{c.subject + "x", "", `"err_code":10059`}
	}
	return calls
}

func accountInfo(e estate) []call {
	return []call{{"$JS.API.INFO", "", fmt.Sprintf(`"streams":%d,"consumers":%d,`, len(e.streams), len(e.consumers))}}
}

// A listing is read a page at a time, each page after the one before.
type listing struct {
	subject string
	members string // of the request, after the offset
	perPage int
	marker  string // occurs once for each item
}

func (t *trial) measureListing(c *conn, l listing, items int) error {
	var pages []call
	for offset := 0; offset < items; offset += l.perPage {
		body := fmt.Sprintf(`{"offset":%d%s}`, offset, l.members)
		pages = append(pages, call{l.subject, body, fmt.Sprintf(`"total":%d,"offset":%d,`, items, offset)})
	}
	p := calling(c, 1, pages)
	checkPage := p.check
	p.check = func(n uint64, m *message) error {
		if err := checkPage(n, m); err != nil {
			return err
		}
		return expectTimes(m.payload, l.marker, min(l.perPage, items-int(n%uint64(len(pages)))*l.perPage))
	}
	return t.measure(load{run: func(until time.Time) (listed uint64, err error) {
		for ; err == nil && time.Now().Before(until); listed += uint64(items) {
			_, err = p.run(t.deadline, uint64(len(pages)))
		}
		return listed, err
	}})
}

func listStreams(l listing, count int) func(*trial) error {
	return func(t *trial) error {
		var e estate
		for _, word := range t.words(t.vary(count)) {
			e.streams = append(e.streams, t.streamAsset("S-"+word))
		}
		c, err := t.startEstate(e)
		if err != nil {
			return err
		}
		return t.measureListing(c, l, len(e.streams))
	}
}

var (
	streamNames = listing{"$JS.API.STREAM.NAMES", "", namesPerPage, `"S-`}
	streamList  = listing{"$JS.API.STREAM.LIST", "", infosPerPage, `last_seq"`}
)

func listConsumers(count int) func(*trial) error {
	return func(t *trial) error {
		stream := t.word()
		e := estate{streams: []asset{t.streamAsset(stream)}}
		for _, name := range t.words(t.vary(count)) {
			e.consumers = append(e.consumers, consumerAsset(stream, name, durableConfig))
		}
		c, err := t.startEstate(e)
		if err != nil {
			return err
		}
		return t.measureListing(c, listing{"$JS.API.CONSUMER.LIST." + stream, "", infosPerPage, `floor"`}, len(e.consumers))
	}
}

func listSubjects(count int) func(*trial) error {
	return func(t *trial) error {
		name, root, group := t.word(), t.word(), "~"+t.word()
		table := t.subjects(root, []string{group}, t.vary(count))
		c, err := t.startWith(dataset{t.fileStream(name, root), table, table.len()})
		if err != nil {
			return err
		}
		l := listing{"$JS.API.STREAM.INFO." + name, `,"subjects_filter":"\u003e"`, subjectsPerPage, group + "."}
		return t.measureListing(c, l, int(table.len()))
	}
}

func publishToManyGroups(t *trial) error {
	return publishing{streams: t.vary(100), clients: 1, window: publishWindow}.measure(t)
}
