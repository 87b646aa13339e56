package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"
)

const (
	objectChunkSize = 128 << 10
	rollupHeader    = "NATS/1.0\r\nNats-Rollup: sub\r\n\r\n"
)

type objectInfo struct {
	Name     string    `json:"name"`
	Bucket   string    `json:"bucket"`
	ID       string    `json:"nuid"`
	Size     uint64    `json:"size"`
	Chunks   uint64    `json:"chunks"`
	Modified time.Time `json:"mtime"`
}

// An objectStore is a bucket (ADR-20) in which chunk i of object n is message
// n*chunks+i. Every byte is compared, so no digest is computed.
type objectStore struct {
	*trial
	conn    *conn
	bucket  string
	stream  streamConfig
	chunks  uint64 // in each object
	objects uint64
}

// newObjectStore takes -size for objects of one chunk.
func (t *trial) newObjectStore(chunks int) *objectStore {
	if chunks > 1 {
		t.resize(objectChunkSize)
		chunks = t.vary(chunks)
	}
	s := &objectStore{trial: t, bucket: t.word(), chunks: uint64(chunks)}
	s.stream = t.fileStream("OBJ_"+s.bucket, "")
	s.stream.Subjects = []string{"$O." + s.bucket + ".C.>", "$O." + s.bucket + ".M.>"}
	s.stream.Discard, s.stream.AllowDirect, s.stream.AllowRollup = "new", true, true
	return s
}

func (s *objectStore) create() (err error) {
	if s.conn, err = s.connect(0); err != nil {
		return err
	}
	s.objects = 0
	return s.createStream(s.conn, s.stream)
}

func (s *objectStore) describe(n uint64) objectInfo {
	return objectInfo{
		Name: fmt.Sprintf("object-%d", n), Bucket: s.bucket, ID: fmt.Sprintf("%022x", mix(n^s.seed)),
		Size: s.chunks * uint64(s.payloads.size), Chunks: s.chunks,
	}
}

func (o objectInfo) chunkSubject() string { return "$O." + o.Bucket + ".C." + o.ID }

func (o objectInfo) metaSubject() string {
	return "$O." + o.Bucket + ".M." + base64.URLEncoding.EncodeToString([]byte(o.Name))
}

func (s *objectStore) lookUp(o objectInfo) (*message, error) {
	return s.conn.request("$JS.API.DIRECT.GET."+s.stream.Name+"."+o.metaSubject(), nil, apiTimeout)
}

// put looks for an older object of the name, then sends the chunks and the description without waiting in between.
func (s *objectStore) put() error {
	o, c, frames := s.describe(s.objects), s.conn, newFramer(&s.payloads)
	if m, err := s.lookUp(o); err != nil {
		return err
	} else if code, _ := cutNumber(m.status()); code != 404 {
		return fmt.Errorf("%s exists before it is put: %q", o.Name, m.header)
	}
	meta, err := json.Marshal(o)
	if err != nil {
		return err
	}
	subject, first := []byte(o.chunkSubject()), s.objects*(s.chunks+1)
	p := &pipeline{conn: c, window: s.chunks + 1, next: first}
	p.check = func(n uint64, m *message) error { return expectAck(m.payload, n+1) }
	p.send = func(n uint64) {
		if n-first < s.chunks {
			out := c.appendReply(append(append(c.out, "PUB "...), subject...), n)
			c.out = frames.appendBody(append(out, frames.sizeLine...), n-s.objects)
			return
		}
		out := c.appendReply(append(c.out, "HPUB "+o.metaSubject()...), n)
		c.out = fmt.Appendf(out, " %d %d\r\n%s%s\r\n", len(rollupHeader), len(rollupHeader)+len(meta), rollupHeader, meta)
	}
	_, err = p.run(s.deadline, s.chunks+1)
	s.objects++
	return err
}

func (s *objectStore) get(n uint64) error {
	want := s.describe(n)
	m, err := s.lookUp(want)
	if err != nil {
		return err
	}
	var got objectInfo
	if json.Unmarshal(m.payload, &got) != nil || got != want {
		return fmt.Errorf("%s is described as %s%.300s", want.Name, m.status(), m.payload)
	}
	subject := []byte(got.chunkSubject())
	expect := func(i uint64, m *message) error { return s.payloads.expect(m, subject, n*s.chunks+i) }
	return s.readPushed(s.conn, s.stream.Name, ordered("all", string(subject)), s.chunks, expect)
}

func objectPut(chunks int) func(*trial) error {
	return func(t *trial) error {
		s := t.newObjectStore(chunks)
		if err := t.start(); err != nil {
			return err
		}
		most := t.messageBudget() / (s.chunks + 1)
		prepare := func() error {
			if s.conn == nil {
				return s.create()
			}
			if s.objects < most {
				return nil
			}
			if err := t.deleteStreams(s.conn, s.stream); err != nil {
				return err
			}
			return s.create()
		}
		run := func(until time.Time) (put uint64, err error) {
			for ; err == nil && s.objects < most && time.Now().Before(until); put++ {
				err = s.put()
			}
			return put, err
		}
		verify := func() error {
			if err := s.get(s.objects - 1); err != nil {
				return err
			}
			return t.expectStream(s.conn, s.stream.Name, s.objects*(s.chunks+1), s.objects*(s.chunks+1))
		}
		return t.measure(load{prepare: prepare, run: run, verify: verify})
	}
}

func objectGet(objects, chunks int) func(*trial) error {
	return func(t *trial) error {
		s := t.newObjectStore(chunks)
		err := t.startLoaded(func() error {
			err := s.create()
			for err == nil && s.objects < uint64(objects) {
				err = s.put()
			}
			return err
		})
		if err != nil {
			return err
		}
		if s.conn, err = t.connect(0); err != nil {
			return err
		}
		if _, _, err := t.awaitStream(s.conn, s.stream.Name); err != nil {
			return err
		}
		return t.measure(load{run: repeating(1, func(n uint64) error { return s.get(mix(n+t.seed<<32) % s.objects) })})
	}
}
