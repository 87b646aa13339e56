package main

import (
	"fmt"
	"strconv"
	"time"
)

// churn subscribes to ever-new subjects and unsubscribes again, among subscriptions that stay.
func churn(standing int) func(*trial) error {
	return func(t *trial) error {
		const batch = 500
		if err := t.start(); err != nil {
			return err
		}
		c, err := t.connect(0)
		if err != nil {
			return err
		}
		root, groups := t.word(), t.words(100)
		table := t.subjects(root, groups, t.vary(standing))
		for n := range table.len() {
			c.subscribe(string(table.at(n)), "", firstSID+n)
			if err := c.flushIfFull(); err != nil {
				return err
			}
		}
		subjectOf := func(sid uint64) string { return fmt.Sprintf("%s.%s.%016x", root, groups[sid%100], mix(sid)) }
		next := firstSID + table.len()
		round := func() error {
			first := next
			for next += batch; first < next; first++ {
				c.out = append(append(append(c.out, "SUB "...), root...), '.')
				c.out = appendHex(append(append(c.out, groups[first%100]...), '.'), mix(first), 16)
				c.out = appendSID(append(c.out, ' '), first)
			}
			probed := next - 1 - mix(next)%batch
			c.publish([]byte(subjectOf(probed)), nil, nil)
			for sid := next - batch; sid < next; sid++ {
				c.out = appendSID(append(c.out, "UNSUB "...), sid)
			}
			c.publish([]byte(subjectOf(probed)), nil, nil) // if it is delivered, the next read fails
			if m, err := c.next(); err != nil {
				return err
			} else if m.sid != probed {
				return fmt.Errorf("subscription %d got the message for %d", m.sid, probed)
			}
			return nil
		}
		return t.measure(load{run: func(until time.Time) (done uint64, err error) {
			for ; err == nil && time.Now().Before(until); done += batch {
				err = round()
			}
			if err != nil {
				return 0, err
			}
			return done, c.ping()
		}})
	}
}

func appendSID(out []byte, sid uint64) []byte {
	return append(strconv.AppendUint(out, sid, 10), "\r\n"...)
}

// serviceImport calls an echo service of another account.
func serviceImport(window uint64) func(*trial) error {
	return func(t *trial) error {
		subject := t.word() + "." + t.word()
		t.configure(fmt.Sprintf(`accounts {
  FROM { users: [{user: from, password: secret}], exports: [{service: %[1]q}] }
  TO { users: [{user: to, password: secret}], imports: [{service: {account: FROM, subject: %[1]q}}] }
}
`, subject))
		address := t.servers.nodes[0].client
		return roundTrips(t, door{address: address, login: password("to")}, door{address: address, login: password("from")},
			[]byte(subject), window)
	}
}
