package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// headline names the workloads of the set "table", in the order of its rows.
var headline = []string{
	"core-pubsub", "core-fanout", "core-queue", "core-wildcards", "core-request",
	"js-publish", "js-publish-dedup", "js-publish-streams", "js-publish-clients",
	"js-publish-sync", "js-publish-always", "js-publish-16k",
	"js-pull", "js-replay", "js-filtered", "js-workqueue", "kv-put", "kv-get",
	"r3-publish", "r3-pull", "recover", "start",
}

// sets divide the workloads. Each has its own table and chart.
var sets = []string{"table", "features", "clients"}

func setOf(workload string) string {
	switch {
	case slices.Contains(headline, workload):
		return "table"
	case strings.HasPrefix(workload, "cli-"), strings.HasPrefix(workload, "jnats-"):
		return "clients"
	}
	return "features"
}

// allWorkloads lists the workloads in the order in which they are run and shown.
func allWorkloads() []workload {
	all := slices.Concat(workloads, cliWorkloads, jnatsWorkloads)
	place := func(w workload) uint { return uint(slices.Index(headline, w.name)) } // last if it is not there
	slices.SortStableFunc(all, func(a, b workload) int { return cmp.Compare(place(a), place(b)) })
	return all
}

func selectWorkloads(patterns []string) ([]workload, error) {
	return choose(allWorkloads(), patterns, func(w workload) []string { return []string{w.name, setOf(w.name), "all"} })
}

// choose returns, once each, the items that have a name which one of the
// patterns matches. An item's first name is its own.
func choose[T any](items []T, patterns []string, namesOf func(T) []string) ([]T, error) {
	var chosen []T
	taken := make([]bool, len(items))
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		var known []string
		found := false
		for i, item := range items {
			names := namesOf(item)
			known = append(known, names[0])
			if matches, _ := path.Match(pattern, names[0]); matches || slices.Contains(names, pattern) {
				if !taken[i] {
					chosen = append(chosen, item)
				}
				found, taken[i] = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("nothing is named %q; choose from %s", pattern, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}
