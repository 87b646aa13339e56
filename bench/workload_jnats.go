package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

var jnatsWorkloads = []workload{
	{"jnats-pubsub", "delivery", 1, jnats("pubsub", 0)},
	{"jnats-request", "round trip", 1, jnats("request", 0)},
	{"jnats-publish", "acknowledged publish", 1, jnats("publish", 0)},
	{"jnats-consume", "delivery and its ack", 1, jnats("consume", 0)},
	{"jnats-kv-put", "acknowledged put", 1, jnats("kv-put", 0)},
	{"jnats-kv-get", "get", 1, jnats("kv-get", 0)},
	{"jnats-object-put", "stored object", 1, jnats("object-put", 4<<20)},
	{"jnats-object-get", "read object", 1, jnats("object-get", 4<<20)},
}

// jnats has JnatsClient.java do the work, and check it. One JVM serves the
// warm-up and the window. A size of 0 stands for -size.
func jnats(kind string, nominalSize int) func(*trial) error {
	return func(t *trial) error {
		if err := t.start(); err != nil {
			return err
		}
		if _, err := t.connect(0); err != nil {
			return err
		}
		size := t.payloads.size
		if nominalSize > 0 {
			size = t.vary(nominalSize)
		}
		client, complaints := t.clientCommand("java", "-XX:+UseSerialGC", "-cp", t.opts.jnats, "io.millrace.bench.JnatsClient",
			t.clientURL(), kind, strconv.Itoa(size), strconv.FormatUint(t.seed, 10))
		input, err := client.StdinPipe()
		if err != nil {
			return err
		}
		output, err := client.StdoutPipe()
		if err != nil {
			return err
		}
		if err := client.Start(); err != nil {
			return err
		}
		stop := func() {
			client.Process.Kill()
			client.Wait()
		}
		defer stop()
		lines := bufio.NewReader(output)
		answer := func() (operations uint64, err error) {
			if _, err := fmt.Fscanln(lines, &operations); err != nil {
				stop()
				return 0, fmt.Errorf("the jnats client: %w: %.400q", err, complaints)
			}
			return operations, nil
		}
		if _, err := answer(); err != nil {
			return err
		}
		return t.measure(load{
			run: func(until time.Time) (uint64, error) {
				fmt.Fprintln(input, time.Until(until).Microseconds())
				return answer()
			},
			client: func() clientUsage {
				return clientUsage{cpu: readCPUTimes(processesLedBy(client.Process.Pid)).server}
			},
		})
	}
}

func (t *trial) clientURL() string { return "nats://" + t.servers.nodes[0].client }

// clientCommand prepares a program that ends with the trial at the latest. The
// buffer gets its standard error, and may be read once it has ended.
func (t *trial) clientCommand(program string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd, complaints := exec.CommandContext(t.ctx, program, args...), &bytes.Buffer{}
	cmd.Stderr = complaints
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return cmd, complaints
}
