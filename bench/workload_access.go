package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

const oneUser = "authorization { users: [{user: one, password: secret}] }\n"

func (t *trial) configure(extra string) { t.servers.extra = func(*node) string { return extra } }

// between is core-pubsub between two doors, for subjects under root.
func between(t *trial, entry, exit door, root string, subjects ...string) error {
	table := tableOf(subjects...)
	b, err := t.newBroadcastBetween(entry, exit, table)
	if err != nil {
		return err
	}
	s, err := b.addSubscriber("", root+".>", "READY")
	if err != nil {
		return err
	}
	// Interest takes a moment to cross to another server. The subscriber never answers.
	err = t.eventually(func() error {
		if m, _ := b.publisher.request("READY", nil, 200*time.Millisecond); m != nil {
			return fmt.Errorf("no subscriber: %s", m.status())
		}
		_, err := s.conn.next()
		return err
	})
	if err != nil {
		return err
	}
	s.check = func(m *message) error { return t.payloads.expect(m, table.at(s.count), s.count) }
	return b.measure(s.progress.Load, func() error { return s.expectCount(b.sent) })
}

func oneSubjectBetween(t *trial, entry, exit door) error {
	root := t.word()
	return between(t, entry, exit, root, root+"."+t.word())
}

func coreTLS(t *trial) error {
	block, client, err := selfSigned(t.servers.dir)
	if err != nil {
		return err
	}
	t.configure(block)
	d := door{address: t.servers.nodes[0].client, tls: client}
	return oneSubjectBetween(t, d, d)
}

func coreWebSocket(t *trial) error {
	d := door{address: t.servers.nodes[0].routes, webSocket: true}
	t.configure(fmt.Sprintf("websocket { listen: %q, no_tls: true }\n", d.address))
	return oneSubjectBetween(t, d, d)
}

func coreLeaf(t *trial) error {
	hub, leaf := t.servers.nodes[0], t.servers.nodes[1]
	t.servers.extra = func(n *node) string {
		if n == hub {
			return fmt.Sprintf("leafnodes { listen: %q }\n", hub.routes)
		}
		return fmt.Sprintf("leafnodes { remotes: [{url: %q}] }\n", "nats-leaf://"+hub.routes)
	}
	return oneSubjectBetween(t, door{address: leaf.client}, door{address: hub.client})
}

func coreImport(t *trial) error {
	t.configure(`accounts {
  FROM { users: [{user: from, password: secret}], exports: [{stream: ">"}] }
  TO { users: [{user: to, password: secret}], imports: [{stream: {account: FROM, subject: ">"}}] }
}
`)
	address := t.servers.nodes[0].client
	return oneSubjectBetween(t, door{address: address, login: password("from")}, door{address: address, login: password("to")})
}

func corePermissions(t *trial) error {
	root, groups := t.word(), t.words(96)
	rules := make([]string, len(groups))
	for i, group := range groups {
		rules[i] = fmt.Sprintf(`"%s.%s.*"`, root, group)
	}
	const allowed = 86
	var subjects []string
	for i, item := range t.words(1000) {
		subjects = append(subjects, root+"."+groups[i%allowed]+"."+item)
	}
	allow, deny := strings.Join(rules[:allowed], ", ")+`, READY, "END.*", "_INBOX.>"`, strings.Join(rules[allowed:], ", ")
	t.configure(fmt.Sprintf(`authorization { users: [{user: one, password: secret, permissions: {
  publish: {allow: [%[1]s, spare], deny: [%[2]s]}
  subscribe: {allow: [%[1]s, "%[3]s.>"], deny: [%[2]s]}
}}] }
`, allow, deny, root))
	d := door{address: t.servers.nodes[0].client, login: password("one")}
	return between(t, d, d, root, subjects...)
}

func connectByPassword(t *trial) error {
	t.configure(oneUser)
	return connections(t, door{address: t.servers.nodes[0].client, login: password("one")})
}

func connectByNKey(t *trial) error {
	key, login := newUserNKey()
	t.configure(fmt.Sprintf("authorization { users: [{nkey: %s}] }\n", key))
	return connections(t, door{address: t.servers.nodes[0].client, login: login})
}

func connectByJWT(t *trial) error {
	config, login := newOperator()
	t.configure(config)
	return connections(t, door{address: t.servers.nodes[0].client, login: login})
}

func connectByTLS(t *trial) error {
	block, client, err := selfSigned(t.servers.dir)
	if err != nil {
		return err
	}
	t.configure(block + oneUser)
	return connections(t, door{address: t.servers.nodes[0].client, tls: client, login: password("one")})
}

func connections(t *trial, d door) error {
	const clients = 8
	if err := t.start(); err != nil {
		return err
	}
	if _, err := t.connectBy(d); err != nil {
		return err
	}
	return t.measure(load{run: func(until time.Time) (uint64, error) {
		var made atomic.Uint64
		tasks := make([]func() error, clients)
		for i := range tasks {
			tasks[i] = func() (err error) {
				for ; err == nil && time.Now().Before(until); made.Add(1) {
					err = visit(d, t.deadline)
				}
				return err
			}
		}
		err := t.together(tasks...)
		return made.Load(), err
	}})
}

// visit fails unless the server admits the client, since only then does it answer a ping.
func visit(d door, deadline time.Time) error {
	socket, err := d.enter(deadline)
	if err != nil {
		return err
	}
	defer socket.Close()
	if _, err = socket.Write([]byte("PING\r\n")); err == nil {
		_, err = readUntil(socket, "PONG\r\n")
	}
	return err
}
