package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A result is one workload's comparison, with the report that it was saved in.
type result struct {
	comparison
	settings *report
}

// saveResult replaces a workload's file in the folder, so that a comparison can be run in parts.
func saveResult(dir string, settings report, c comparison) error {
	settings.Workloads = []comparison{c}
	var text bytes.Buffer
	if err := settings.printJSON(&text); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, c.Name+".json"), text.Bytes(), 0o644)
}

// loadResults reads the comparisons of two servers in a folder's JSON files, in the order of the workloads.
func loadResults(dir string) ([]result, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	byName := map[string]result{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		saved := &report{}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err == nil {
			err = json.Unmarshal(text, saved)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		for _, c := range saved.Workloads {
			if _, twice := byName[c.Name]; twice || c.A == nil || c.B == nil {
				return nil, fmt.Errorf("%s: %s must be in one file, with two servers", entry.Name(), c.Name)
			}
			byName[c.Name] = result{c, saved}
		}
	}
	var results []result
	for _, w := range allWorkloads() {
		if r, ok := byName[w.name]; ok {
			results = append(results, r)
		}
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("%s holds no results", dir)
	}
	return results, nil
}

// render writes a Markdown page and a chart for each set that has results in the folder.
func render(dir string) error {
	all, err := loadResults(dir)
	if err != nil {
		return err
	}
	for _, set := range sets {
		results := slices.DeleteFunc(slices.Clone(all), func(r result) bool { return setOf(r.Name) != set })
		if len(results) == 0 {
			continue
		}
		for name, text := range map[string]string{set + ".md": markdown(set+".svg", results), set + ".svg": chart(results)} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// name returns the program that a contender's command runs.
func (c contender) name() string {
	for word := range strings.FieldsSeq(c.Command) {
		if !strings.Contains(word, "=") {
			return filepath.Base(strings.Trim(word, `'"`))
		}
	}
	return c.Command
}

// speed returns the metric by which the workload is judged.
func (c comparison) speed() metric {
	if c.A.Median[opsPerSecond] > 0 || c.B.Median[opsPerSecond] > 0 {
		return opsPerSecond
	}
	return timeToServe
}

func markdown(chartFile string, results []result) string {
	var page strings.Builder
	a, b := results[0].settings.A.name(), results[0].settings.B.name()
	fmt.Fprintf(&page, "![Speed of %s relative to %s](%s)\n\n", a, b, chartFile)
	fmt.Fprintf(&page, "Operations a second, or the time taken. A ratio above 1 means that %s is faster. Pairs are %s / %s.\n\n", a, a, b)
	fmt.Fprintf(&page, "| Workload | %s | %s | Ratio | Server CPU, µs an operation | Client's share of CPU | Peak RSS, MiB |\n", a, b)
	page.WriteString("|---|--:|--:|--:|--:|--:|--:|\n")
	var latencies, disks strings.Builder
	var settings []string
	measured := map[string][]string{}
	var syncs []float64
	for _, r := range results {
		cpu, share := "", ""
		if r.speed() == opsPerSecond {
			cpu, share = r.pair(cpuPerOp, rounded), r.pair(generatorShare, percent)
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s | %s | %s | %s |\n", r.Name,
			r.A.speedCell(r.speed()), r.B.speedCell(r.speed()), r.Ratio.cell(r.speed(), ratioText), cpu, share, r.pair(peakRSS, whole))
		if r.A.Median[latencyP50] > 0 {
			fmt.Fprintf(&latencies, "| `%s` | %s | %s | %s |\n", r.Name,
				r.pair(latencyP50, rounded), r.pair(latencyP99, rounded), r.pair(latencyP999, rounded))
		}
		if r.Disk != nil {
			fmt.Fprintf(&disks, "| `%s` | %s | %s | %s |\n", r.Name, r.pair(payloadRate, whole), r.pair(diskShare, percent), r.Disk)
		}
		line := r.settings.describe()
		if measured[line] == nil {
			settings = append(settings, line)
		}
		measured[line] = append(measured[line], "`"+r.Name+"`")
		syncs = append(syncs, r.settings.SyncMicros)
	}
	if latencies.Len() > 0 {
		page.WriteString("\n| Latency, µs | p50 | p99 | p99.9 |\n|---|--:|--:|--:|\n" + latencies.String())
	}
	if disks.Len() > 0 {
		page.WriteString("\n| Large payloads | MiB/s | Share of the disk's rate | The disk in the same run |\n|---|--:|--:|---|\n" + disks.String())
	}
	page.WriteString("\n")
	for _, line := range settings {
		if len(settings) > 1 {
			line = strings.Join(measured[line], ", ") + ": " + line
		}
		page.WriteString("- " + line + ".\n")
	}
	for _, r := range results {
		switch r.Name {
		case "js-publish-always":
			page.WriteString("- `js-publish-always` is `js-publish-sync` with `sync_interval: always` on both servers.\n")
		case "recover":
			fmt.Fprintf(&page, "- `recover` stores %s messages.\n", abbreviated(float64(r.settings.Recovered)))
		}
		if line := r.A.Median.againstBaseline(); line != "" {
			fmt.Fprintf(&page, "- In `%s`, %s %s. Idle RSS is %s MiB.\n", r.Name, a, line, r.pair(finalRSS, whole))
		}
	}
	fmt.Fprintf(&page, "- Overwriting 4 KiB and syncing it takes %.0f µs on this disk.\n", median(syncs))
	return page.String()
}

func (r *report) describe() string {
	a, b := r.A, r.B
	a.Command, b.Command = a.name(), b.name()
	return fmt.Sprintf("%s against %s on %d CPUs; medians of %d, with `-seed %d -size %d`", a, b, r.CPUs, r.Runs, r.Seed, r.Size)
}

func (c comparison) pair(m metric, format func(float64) string) string {
	return c.A.Median.cell(m, format) + " / " + c.B.Median.cell(m, format)
}

func (s sample) cell(m metric, format func(float64) string) string {
	if value, ok := s[m]; ok {
		return format(value)
	}
	return "-"
}

func (o *outcome) speedCell(m metric) string {
	switch {
	case o.Error != "":
		return "failed"
	case m == opsPerSecond:
		return o.Median.cell(m, abbreviated)
	case o.Median[m] >= 1000:
		return rounded(o.Median[m]/1000) + " s"
	}
	return o.Median.cell(m, rounded) + " ms"
}

// rounded keeps three digits, or two decimals if that is fewer.
func rounded(v float64) string {
	if v < 1 {
		return fmt.Sprintf("%.2f", v)
	}
	return formatValue(v)
}

// ratioText never shows a loss as 1.00, nor a great one as 0.00.
func ratioText(v float64) string {
	if v < 0.1 || v > 0.99 && v < 1 {
		return fmt.Sprintf("%.3f", min(v, 0.999))
	}
	return rounded(v)
}

func whole(v float64) string   { return fmt.Sprintf("%.0f", v) }
func percent(v float64) string { return whole(100*v) + "%" }

func abbreviated(v float64) string {
	switch {
	case v >= 999_500:
		return rounded(v/1e6) + "M"
	case v >= 1000:
		return rounded(v/1e3) + "k"
	}
	return rounded(v)
}
