package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const sourceCount = 50

func mirrorSmall(t *trial) error  { return measureCopies(t, 1, 10_000) }
func mirrorLarge(t *trial) error  { return measureCopies(t, 1, 1_000_000) }
func sourcesSmall(t *trial) error { return measureCopies(t, t.vary(sourceCount), 10_000) }
func sourcesLarge(t *trial) error { return measureCopies(t, t.vary(sourceCount), 1_000_000) }

type streamSource struct {
	Name string `json:"name"`
}

// A copyConfig describes a mirror of one origin, or a stream that sources several.
type copyConfig struct {
	Name    string         `json:"name"`
	Storage string         `json:"storage"`
	Mirror  *streamSource  `json:"mirror,omitempty"`
	Sources []streamSource `json:"sources,omitempty"`
}

// measureCopies has one new stream after another catch up with the origins.
// Creating and deleting them is timed, so no work can hide there.
func measureCopies(t *trial, originCount, messages int) error {
	each := uint64(t.dataset(messages) / originCount)
	origins, config, name := make([]dataset, originCount), copyConfig{Storage: "file"}, t.word()
	for i := range origins {
		root := name + strconv.Itoa(i)
		origins[i] = dataset{t.fileStream(strings.ToUpper(root), root), t.subjects(root, t.words(1), 1), each}
		config.Sources = append(config.Sources, streamSource{origins[i].stream.Name})
	}
	if originCount == 1 {
		config.Mirror, config.Sources = &config.Sources[0], nil
	}
	err := t.startLoaded(func() error {
		for _, origin := range origins {
			if err := t.store(origin); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	admin, err := t.connect(0)
	if err != nil {
		return err
	}
	copies, all := 0, each*uint64(originCount)
	run := func(until time.Time) (total uint64, err error) {
		for ; time.Now().Before(until); total += all {
			if copies > 0 {
				if err := admin.api("STREAM.DELETE."+config.Name, nil, nil); err != nil {
					return 0, err
				}
			}
			copies++
			config.Name = "COPY" + strconv.Itoa(copies)
			if err := admin.api("STREAM.CREATE."+config.Name, config, nil); err != nil {
				return 0, err
			}
			if err := t.eventually(func() error { return t.expectStream(admin, config.Name, all, all) }); err != nil {
				return 0, err
			}
		}
		return total, nil
	}
	return t.measure(load{run: run, verify: func() error { return t.verifyCopy(admin, config, origins) }})
}

// verifyCopy checks that every origin's messages are there in full and end with its last.
func (t *trial) verifyCopy(c *conn, config copyConfig, origins []dataset) error {
	var info struct {
		State struct{ Subjects map[string]uint64 }
	}
	if err := c.api("STREAM.INFO."+config.Name, map[string]string{"subjects_filter": ">"}, &info); err != nil {
		return err
	}
	for _, origin := range origins {
		subject := origin.table.at(0)
		if got := info.State.Subjects[string(subject)]; got != origin.messages {
			return fmt.Errorf("%d messages of %s were copied, want %d", got, origin.stream.Name, origin.messages)
		}
		if err := t.expectStored(c, config.Name, messageQuery{LastSubject: string(subject)}, subject, origin.messages-1); err != nil {
			return err
		}
	}
	if config.Mirror == nil {
		return nil
	}
	for _, n := range samplesBelow(origins[0].messages) {
		if err := t.expectStored(c, config.Name, messageQuery{Seq: n + 1}, origins[0].table.at(n), n); err != nil {
			return err
		}
	}
	return nil
}
