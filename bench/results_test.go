package main

import (
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func namesOf(t *testing.T, patterns ...string) (names []string) {
	chosen, err := selectWorkloads(patterns)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range chosen {
		names = append(names, w.name)
	}
	return names
}

func TestTheSetsDivideTheWorkloads(t *testing.T) {
	if got := namesOf(t, "table"); !slices.Equal(got, headline) {
		t.Errorf("the table is %v", got)
	}
	inSets, all := namesOf(t, sets...), namesOf(t, "all")
	slices.Sort(inSets)
	slices.Sort(all)
	if !slices.Equal(inSets, slices.Compact(all)) {
		t.Errorf("the sets hold %v", inSets)
	}
}

func TestAWorkloadThatIsNamedTwiceRunsOnce(t *testing.T) {
	if got := namesOf(t, "r3-pull", "r3-pu*"); !slices.Equal(got, []string{"r3-pull", "r3-publish"}) {
		t.Errorf("got %v", got)
	}
}

func TestSavedResultsAreMergedAndRendered(t *testing.T) {
	dir := t.TempDir()
	save := func(name string, a, b outcome, disk ...diskRate) {
		settings := report{A: contender{Command: "X=1 '/bin/fast'"}, B: contender{Command: "slow"}, SyncMicros: 90}
		if err := saveResult(dir, settings, newComparison(workload{name: name}, []outcome{a, b}, disk)); err != nil {
			t.Fatal(err)
		}
	}
	ran := func(s sample) outcome { return outcome{Runs: []sample{s}} }
	save("kv-put", ran(sample{opsPerSecond: 1}), ran(sample{opsPerSecond: 1}))
	save("kv-put", ran(sample{opsPerSecond: 2e6}), ran(sample{opsPerSecond: 5e5}))
	save("start", ran(sample{timeToServe: 2000}), ran(sample{timeToServe: 500}))
	save("js-publish-16k", outcome{Error: "lost"}, ran(sample{opsPerSecond: 9, payloadRate: 400}),
		diskRate{900, 1, false}, diskRate{100, 2, false}, diskRate{800, 4, true})
	if err := render(dir); err != nil {
		t.Fatal(err)
	}

	page, _ := os.ReadFile(filepath.Join(dir, "table.md"))
	for _, want := range []string{
		"| Workload | fast | slow |", "| `kv-put` | 2.00M | 500k | 4.00 |", "| `start` | 2.00 s | 500 ms | 0.25 |",
		"| `js-publish-16k` | failed | 9.00 | - |", "| - / 50% | 800 MiB/s in synced writes of 4 MiB with O_DIRECT |", "90 µs",
	} {
		if !strings.Contains(string(page), want) {
			t.Errorf("no %q in\n%s", want, page)
		}
	}

	var drawn struct {
		Bars []struct {
			X     float64 `xml:"x,attr"`
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	svg, _ := os.ReadFile(filepath.Join(dir, "table.svg"))
	if err := xml.Unmarshal(svg, &drawn); err != nil || len(drawn.Bars) != 2 {
		t.Fatalf("%v in\n%s", err, svg)
	}
	if win, loss := drawn.Bars[0], drawn.Bars[1]; win.Width != loss.Width || math.Abs(loss.X+loss.Width-win.X) > 0.2 {
		t.Errorf("4x is drawn as %v, and a quarter as %v", win, loss)
	}
}

func TestALossIsNeverRoundedToATie(t *testing.T) {
	if got := ratioText(0.9999); got != "0.999" {
		t.Errorf("got %s", got)
	}
}

func TestAStallCountsInTheIntervalInWhichItEnds(t *testing.T) {
	var m ackMeter
	m.ack(1 * time.Millisecond)
	m.ack(3 * time.Millisecond)
	if rate, stall := m.take(time.Second); rate != 2 || stall != 2 {
		t.Errorf("got %v a second and %v ms", rate, stall)
	}
	m.ack(1503 * time.Millisecond)
	if rate, stall := m.take(2 * time.Second); rate != 0.5 || stall != 1500 {
		t.Errorf("got %v a second and %v ms", rate, stall)
	}
}

func TestNatsBenchMustReportEveryMessage(t *testing.T) {
	text := []byte("#RunID,ClientID,MsgCount,MsgBytes,DurationSecs\nx,S0,1000,64000,0.500000\n")
	if took, err := benchDuration(text, 500*128); err != nil || took != 500*time.Millisecond {
		t.Errorf("got %v and %v", took, err)
	}
	if _, err := benchDuration(text, 501*128); err == nil {
		t.Error("a missing message was accepted")
	}
}
