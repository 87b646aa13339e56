package main

import "strings"

// plainDataset describes a file stream of that many messages, on ten subjects in each of ten groups.
func (t *trial) plainDataset(messages int) dataset {
	root := t.word()
	stream := t.fileStream(strings.ToUpper(root), root)
	return dataset{stream, t.subjects(root, t.words(10), 100), uint64(t.dataset(t.vary(messages)))}
}

// inOrder judges the deliveries of a whole dataset.
func (t *trial) inOrder(d dataset) func(uint64, *message) error {
	return func(n uint64, m *message) error { return t.payloads.expect(m, d.table.at(n), n) }
}

func pushAcked(messages int) func(*trial) error {
	return func(t *trial) error {
		config := pushConfig{DeliverPolicy: "all", AckPolicy: "explicit", MaxAckPending: t.inFlight(1000)}
		return measurePushes(t, t.plainDataset(messages), config)
	}
}

func pushOrdered(messages int) func(*trial) error {
	return func(t *trial) error { return measurePushes(t, t.plainDataset(messages), ordered("all", "")) }
}

// measurePushes reads a dataset with one new consumer after another. Creating and deleting them is timed.
func measurePushes(t *trial, d dataset, config pushConfig) error {
	c, err := t.startWith(d)
	if err != nil {
		return err
	}
	read := func(uint64) error { return t.readPushed(c, d.stream.Name, config, d.messages, t.inOrder(d)) }
	return t.measure(load{run: repeating(d.messages, read)})
}
