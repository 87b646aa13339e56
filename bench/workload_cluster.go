package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// signal reaches one node's processes. After SIGKILL the node counts as stopped.
func (n *node) signal(sig syscall.Signal) {
	current.Lock()
	defer current.Unlock()
	for _, p := range processesLedBy(n.leader) {
		syscall.Kill(p.pid, sig)
	}
	if sig == syscall.SIGKILL {
		<-n.exited
		n.leader = 0
	}
}

func (t *trial) restart(n *node) error {
	current.Lock()
	defer current.Unlock()
	return n.start(t.servers.command, t.servers.config(n, t.settings))
}

// failover kills a busy stream's leader, and times how long a client of another node goes without an acknowledgement.
func failover(t *trial) error {
	root := t.word()
	d := dataset{stream: t.fileStream(strings.ToUpper(root), root), table: tableOf(root + "." + t.word()), messages: 10_000}
	admin, err := t.startWith(d)
	if err != nil {
		return err
	}
	_, leader, err := t.awaitStream(admin, d.stream.Name)
	if err != nil {
		return err
	}
	c, err := t.connect((leader + 1) % len(t.servers.nodes))
	if err != nil {
		return err
	}
	// A publish that is not answered in time may still be stored, so only a lower bound holds.
	publish := func(after uint64) error {
		m, err := c.request(string(d.table.at(0)), nil, 50*time.Millisecond)
		if err != nil {
			return err
		}
		sequence, err := ackSequence(m.payload)
		if err == nil && sequence <= after {
			t.abort()
			return fmt.Errorf("sequence %d was given out again", sequence)
		}
		return err
	}
	if err := t.eventually(func() error { return publish(d.messages) }); err != nil {
		return err
	}
	began := time.Now()
	t.servers.nodes[leader].signal(syscall.SIGKILL)
	if err := t.eventually(func() error { return publish(d.messages + 1) }); err != nil {
		return err
	}
	t.result[timeToServe] = milliseconds(time.Since(began))
	return nil
}

func (t *trial) threadsPerNode() (most float64) {
	for _, p := range t.servers.processes() {
		tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.pid))
		most = max(most, float64(len(tasks)))
	}
	return most
}

func (t *trial) peakRSSPerNode() (most float64) {
	for _, p := range t.servers.processes() {
		most = max(most, memoryMiB([]process{p}, "VmHWM"))
	}
	return most
}

// manyGroups publishes through one node to streams that all three lead, and then kills one.
func manyGroups(t *trial) error {
	const streams, rounds = 2000, 50
	if err := t.start(); err != nil {
		return err
	}
	c, err := t.connect(0)
	if err != nil {
		return err
	}
	name := func(n uint64) string { return string(numbered(nil, "S", n)) }
	subject := func(out []byte, n uint64) []byte { return append(numbered(out, "s", n%streams), ".x"...) }
	create := func(n uint64) error { return t.createStream(c, t.fileStream(name(n), string(numbered(nil, "s", n)))) }
	if err := create(0); err != nil {
		return err
	}
	t.note(t.threadsPerNode(), "1 stream: threads")
	began := time.Now()
	for n := uint64(1); n < streams; n++ {
		if err := create(n); err != nil {
			return err
		}
	}
	t.note(time.Since(began).Seconds(), "create one by one, s")
	if c, err = t.connect(0); err != nil {
		return err
	}
	began = time.Now()
	if err := t.fill(c, 0, streams*rounds, subject); err != nil {
		return err
	}
	t.note(streams*rounds/time.Since(began).Seconds()/1000, "publish in turn, thousand a second")
	time.Sleep(30 * time.Second)
	before := readCPUTimes(t.servers.processes())
	time.Sleep(10 * time.Second)
	var cpu cpuTimes
	cpu.addInterval(before, readCPUTimes(t.servers.processes()))
	t.note(cpu.server.Seconds()/10/3*100, "idle, percent of a core per node")
	t.note(t.threadsPerNode(), "2000 streams: threads")
	t.note(t.peakRSSPerNode(), "peak RSS per node, MiB")

	eachHasAll := func() error {
		for n := range uint64(streams) {
			var info streamInfo
			if err := t.awaitAPI(c, "STREAM.INFO."+name(n), nil, &info); err != nil {
				return err
			}
			if info.State.Messages != rounds {
				return fmt.Errorf("%s has %d messages, want %d", name(n), info.State.Messages, rounds)
			}
		}
		return nil
	}
	if err := eachHasAll(); err != nil {
		return err
	}
	began = time.Now()
	victim := t.servers.nodes[2]
	victim.signal(syscall.SIGKILL)
	if err := eachHasAll(); err != nil {
		return err
	}
	t.note(time.Since(began).Seconds(), "a node killed: every stream has answered, s")
	for _, wipe := range []bool{false, true} {
		if wipe {
			victim.signal(syscall.SIGKILL)
			if err := os.RemoveAll(victim.storeDir()); err != nil {
				return err
			}
		}
		began = time.Now()
		if err := t.restart(victim); err != nil {
			return err
		}
		for n := range uint64(streams) {
			if _, _, err := t.awaitStream(c, name(n)); err != nil {
				return err
			}
		}
		t.note(time.Since(began).Seconds(), "back (wiped: %t): every replica current, s", wipe)
	}
	return eachHasAll()
}

// A feed publishes to the stream S at its leader, in bursts.
type feed struct {
	*trial
	admin, conn *conn
	follower    *node
	stored      uint64
}

func (t *trial) startFeed() (*feed, error) {
	t.resize(1024)
	f := &feed{trial: t}
	err := t.start()
	if err == nil {
		f.admin, err = t.connect(0)
	}
	if err == nil {
		err = t.createStream(f.admin, t.fileStream("S", "s"))
	}
	if err != nil {
		return nil, err
	}
	_, leader, err := t.awaitStream(f.admin, "S")
	if err != nil {
		return nil, err
	}
	f.follower = t.servers.nodes[(leader+1)%len(t.servers.nodes)]
	if f.admin, err = t.connect(leader); err == nil {
		f.conn, err = t.connect(leader)
	}
	return f, err
}

func (f *feed) add(messages uint64) error {
	f.stored += messages
	return f.fill(f.conn, f.stored-messages, f.stored, func(out []byte, n uint64) []byte { return numbered(out, "s.", n%1000) })
}

// untilCurrent publishes 20,000 messages a second until the follower has caught up, and then has it lead and be read.
func (f *feed) untilCurrent(label string) error {
	const burst, every = 1000, 50 * time.Millisecond
	began, before, slowest := time.Now(), f.stored, time.Duration(0)
	for info := (streamInfo{}); ; info = (streamInfo{}) {
		sent := time.Now()
		if err := f.add(burst); err != nil {
			return err
		}
		slowest = max(slowest, time.Since(sent))
		if err := f.admin.api("STREAM.INFO.S", nil, &info); err != nil {
			return err
		}
		if len(info.Cluster.Replicas) == 2 && !slices.ContainsFunc(info.Cluster.Replicas, replicaInfo.isBehind) {
			break
		}
		time.Sleep(every - time.Since(sent))
	}
	f.note(time.Since(began).Seconds(), "%s: current again, s", label)
	f.note(float64(f.stored-before)/time.Since(began).Seconds()/1000, "%s: published meanwhile, thousand a second", label)
	f.note(milliseconds(slowest), "%s: slowest burst, ms", label)
	f.note(f.peakRSSPerNode(), "%s: peak RSS per node, MiB", label)
	err := f.eventually(func() error {
		info, _, err := f.awaitStream(f.admin, "S")
		if err != nil || info.Cluster.Leader == f.follower.name {
			return err
		}
		f.admin.api("STREAM.LEADER.STEPDOWN.S", map[string]any{"placement": map[string]string{"preferred": f.follower.name}}, nil)
		return fmt.Errorf("%s still leads", info.Cluster.Leader)
	})
	for _, n := range samplesBelow(f.stored) {
		if err == nil {
			err = f.expectStored(f.admin, "S", messageQuery{Seq: n + 1}, numbered(nil, "s.", n%1000), n)
		}
	}
	if err != nil {
		return err
	}
	return f.expectStream(f.admin, "S", f.stored, f.stored)
}

const twoGigabytes = 2_000_000 // messages of 1 KiB

func wipedNode(t *trial) error {
	f, err := t.startFeed()
	if err == nil {
		err = f.add(twoGigabytes)
	}
	if err != nil {
		return err
	}
	f.follower.signal(syscall.SIGKILL)
	if err := os.RemoveAll(f.follower.storeDir()); err != nil {
		return err
	}
	if err := t.restart(f.follower); err != nil {
		return err
	}
	return f.untilCurrent("wiped")
}

func frozenNode(t *trial) error {
	f, err := t.startFeed()
	if err != nil {
		return err
	}
	f.follower.signal(syscall.SIGSTOP)
	began := time.Now()
	if err := f.add(twoGigabytes); err != nil {
		return err
	}
	t.note(twoGigabytes/time.Since(began).Seconds()/1000, "frozen: published, thousand a second")
	f.follower.signal(syscall.SIGCONT)
	return f.untilCurrent("thawed")
}
