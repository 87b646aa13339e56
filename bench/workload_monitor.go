package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"time"
)

// A scraper gets one page again and again, and keeps its connection for as long as the server does.
type scraper struct {
	address, path string
	deadline      time.Time
	socket        net.Conn
	in            *bufio.Reader
	page          bytes.Buffer
}

func (s *scraper) get() (err error) {
	if s.socket == nil {
		if s.socket, err = net.DialTimeout("tcp", s.address, time.Until(s.deadline)); err != nil {
			return err
		}
		s.socket.SetDeadline(s.deadline)
		s.in.Reset(s.socket)
	}
	const headers = "User-Agent: Go-http-client/1.1\r\nAccept-Encoding: gzip\r\n"
	if _, err := fmt.Fprintf(s.socket, "GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", s.path, s.address, headers); err != nil {
		return err
	}
	response, err := http.ReadResponse(s.in, nil)
	if err != nil {
		return err
	}
	s.page.Reset()
	if _, err = s.page.ReadFrom(response.Body); response.Close {
		s.close()
	}
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %.300s", s.path, response.Status, s.page.Bytes())
	}
	return err
}

func (s *scraper) close() {
	if s.socket != nil {
		s.socket.Close()
		s.socket = nil
	}
}

// startMonitored is startEstate with the HTTP port open.
func (t *trial) startMonitored(e estate) (*conn, error) {
	t.configure(fmt.Sprintf("http: %q\n", t.servers.nodes[0].routes))
	return t.startEstate(e)
}

// measurePage gets a page that must hold the marker so many times.
func (t *trial) measurePage(path, marker string, times int) error {
	s := &scraper{address: t.servers.nodes[0].routes, path: path, deadline: t.deadline, in: bufio.NewReader(nil)}
	defer s.close()
	if err := t.eventually(s.get); err != nil {
		return err
	}
	return t.measure(load{
		run: func(until time.Time) (pages uint64, err error) {
			for ; err == nil && time.Now().Before(until); pages++ {
				if err = s.get(); err == nil {
					err = expectTimes(s.page.Bytes(), marker, times)
				}
			}
			return pages, err
		},
		verify: func() error { return expectJSON(s.page.Bytes()) },
	})
}

// A pageCheck gives text that a page about the estate holds, and how many times.
type pageCheck func(estate) (string, int)

func isHealthy(estate) (string, int)          { return `"ok"`, 1 }
func hasOneClient(estate) (string, int)       { return `"connections": 1,`, 1 }
func countsStreams(e estate) (string, int)    { return fmt.Sprintf(`"streams": %d,`, len(e.streams)), 1 }
func detailsConsumers(e estate) (string, int) { return `floor"`, len(e.consumers) }

func estatePage(path string, streams int, check pageCheck) func(*trial) error {
	return func(t *trial) error {
		e := t.newEstate(t.vary(streams), 1)
		if _, err := t.startMonitored(e); err != nil {
			return err
		}
		marker, times := check(e)
		return t.measurePage(path, marker, times)
	}
}

const subscriptionsEach = 10

// startCrowd starts a server with idle clients, each subscribed to subjects under the root.
func (t *trial) startCrowd(clients int, root string) error {
	if _, err := t.startMonitored(estate{}); err != nil {
		return err
	}
	for range clients {
		c, err := t.connect(0)
		if err != nil {
			return err
		}
		for i, word := range t.words(subscriptionsEach) {
			c.subscribe(root+"."+word, "", firstSID+uint64(i))
		}
		if err := c.ping(); err != nil {
			return err
		}
		c.in, c.unread = nil, nil // nothing more is read
	}
	return nil
}

// crowdPage gets a page that names every subscription of the crowd.
func crowdPage(path string, count int) func(*trial) error {
	return func(t *trial) error {
		clients, root := t.vary(count), "~"+t.word()
		if err := t.startCrowd(clients, root); err != nil {
			return err
		}
		return t.measurePage(path, root+".", clients*subscriptionsEach)
	}
}

// systemPing is the request behind "nats server list".
func systemPing(t *trial) error {
	t.configure("accounts { SYS { users: [{user: admin, password: secret}] } }\nsystem_account: SYS\n")
	if err := t.start(); err != nil {
		return err
	}
	node := t.servers.nodes[0]
	c, err := t.connectBy(door{address: node.client, login: password("admin")})
	if err != nil {
		return err
	}
	return t.measureCalls(c, []call{{"$SYS.REQ.SERVER.PING", "{}", `"statsz":{`}})
}
