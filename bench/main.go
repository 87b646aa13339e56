// Loadgen measures one or two NATS servers with identical, self-verifying workloads.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A contender is a server under test.
type contender struct {
	Command   string `json:"command"`
	JetStream string `json:"jetstream,omitempty"` // extra lines of the jetstream block
}

type options struct {
	contenders []contender // A, then B if there is one; none to render saved results
	workloads  []workload
	scale      string // studies to run instead of the workloads
	size       int
	seed       uint64
	runs       int
	recovered  int // messages in the recover workload
	json       bool
	warmup     time.Duration
	window     time.Duration
	limit      time.Duration
	soak       time.Duration
	interval   time.Duration // of a soak
	nats       string        // the CLI
	baseline   string        // command that start times beside the servers
	jnats      string        // class path of the Java client
	s3         string        // URL of a bucket
	tierRate   float64       // MB/s
	results    string        // folder to save in and render
	out        io.Writer
}

func main() {
	opts, err := parseOptions(os.Args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "loadgen:", err)
		os.Exit(2)
	}
	// At least half of the machine is always left to the server.
	runtime.GOMAXPROCS(max(1, runtime.NumCPU()/2))
	cleanUpOnSignal()
	if err := run(opts); err != nil {
		fmt.Fprintln(os.Stderr, "loadgen:", err)
		os.Exit(1)
	}
}

func run(opts *options) error {
	switch {
	case len(opts.contenders) == 0:
		return render(opts.results)
	case opts.scale != "":
		return runStudies(strings.Split(opts.scale, ","), opts)
	}
	rep, err := newReport(opts)
	if err != nil {
		return err
	}
	if !opts.json {
		rep.printHeader(opts.out)
	}
	for _, w := range opts.workloads {
		c, err := compare(w, opts)
		if err == nil && opts.results != "" {
			err = saveResult(opts.results, *rep, c)
		}
		if err != nil {
			return err
		}
		rep.Workloads = append(rep.Workloads, c)
		if !opts.json {
			c.print(opts.out)
		}
	}
	if opts.json {
		err = rep.printJSON(opts.out)
	}
	if err == nil && opts.results != "" {
		err = render(opts.results)
	}
	if err == nil && rep.failed() {
		err = errors.New("a trial failed")
	}
	return err
}

// compare runs one workload in the order AB, BA, AB, ... so that neither
// contender always goes first. A contender that fails is not run again. If the
// workload stores large payloads, the disk is timed after each round.
func compare(w workload, opts *options) (comparison, error) {
	outcomes := make([]outcome, len(opts.contenders))
	var disk []diskRate
	for run := range opts.runs {
		for turn := range outcomes {
			i := (run + turn) % len(outcomes)
			if outcomes[i].Error != "" {
				continue
			}
			if s, err := runTrial(w, opts.contenders[i], opts); err != nil {
				outcomes[i].Error = err.Error()
			} else {
				outcomes[i].Runs = append(outcomes[i].Runs, s)
			}
		}
		if slices.ContainsFunc(outcomes, func(o outcome) bool { return len(o.Runs) > run && o.Runs[run][payloadRate] > 0 }) {
			rate, err := measureDiskRate()
			if err != nil {
				return comparison{}, err
			}
			disk = append(disk, rate)
		}
	}
	return newComparison(w, outcomes, disk), nil
}

func parseOptions(args []string) (*options, error) {
	var (
		o    = options{out: os.Stdout}
		a, b contender
		only string
	)
	fs := flag.NewFlagSet("loadgen", flag.ContinueOnError)
	fs.StringVar(&a.Command, "a", "", "shell `command` that starts server A; \"-c FILE\" is appended")
	fs.StringVar(&b.Command, "b", "", "shell `command` that starts server B")
	fs.StringVar(&a.JetStream, "a-jetstream", "", "extra `settings` for A's jetstream block")
	fs.StringVar(&b.JetStream, "b-jetstream", "", "extra `settings` for B's jetstream block")
	fs.StringVar(&only, "only", "table", "comma-separated workload `names`, patterns such as kv-*, or sets: "+strings.Join(sets, ", ")+", all")
	fs.StringVar(&o.scale, "scale", "", "comma-separated `studies` of server A at scale, or all or soak, instead of the workloads")
	fs.IntVar(&o.size, "size", 128, "payload `bytes`")
	fs.Uint64Var(&o.seed, "seed", 0, "varies names, counts and payloads; 0 keeps the nominal counts")
	fs.IntVar(&o.runs, "runs", 3, "trials per server and workload")
	fs.IntVar(&o.recovered, "recover-messages", 1_000_000, "messages that recover stores, five per subject")
	fs.BoolVar(&o.json, "json", false, "print JSON instead of a table")
	fs.DurationVar(&o.warmup, "warmup", 3*time.Second, "unmeasured load before the window")
	fs.DurationVar(&o.window, "window", 3*time.Second, "measured load")
	fs.DurationVar(&o.limit, "limit", 21*time.Second, "a trial that takes longer fails")
	fs.DurationVar(&o.soak, "soak", 10*time.Minute, "length of a soak, after -warmup")
	fs.DurationVar(&o.interval, "interval", 10*time.Second, "length of a soak's intervals")
	fs.StringVar(&o.nats, "nats", "nats", "the NATS CLI `program`, for the cli workloads")
	fs.StringVar(&o.baseline, "baseline", "", "shell `command` whose time the start workload reports too, such as an empty program")
	fs.StringVar(&o.jnats, "jnats", "../server/target/test-classes:../target/millrace.jar", "class `path` for the jnats workloads")
	fs.StringVar(&o.s3, "s3", "", "http://HOST:PORT/BUCKET, the `URL` of a bucket for the tier studies")
	fs.Float64Var(&o.tierRate, "tier-rate", 100, "`MB/s` that tier-large publishes at most")
	fs.StringVar(&o.results, "out", "", "`folder` in which to save each result, and to render all that it holds")
	if err := fs.Parse(args); err != nil {
		return nil, err
	}
	switch {
	case fs.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q", fs.Arg(0))
	case o.results != "" && fs.NFlag() == 1:
		return &o, nil
	case a.Command == "":
		return nil, errors.New("-a is required, unless -out is the only flag")
	case b.Command == "" && o.results != "":
		return nil, errors.New("-out needs -b")
	case o.interval <= 0 || o.soak <= 0 || o.soak%o.interval != 0 || o.soak > maxSoak:
		return nil, fmt.Errorf("-soak must be a multiple of -interval, and at most %v", maxSoak)
	case b.Command == "" && b.JetStream != "":
		return nil, errors.New("-b-jetstream needs -b")
	case o.size < minPayload || o.size > maxPayload:
		return nil, fmt.Errorf("-size must be from %d to %d", minPayload, maxPayload)
	case o.runs < 1:
		return nil, errors.New("-runs must be at least 1")
	case o.recovered < 1000:
		return nil, errors.New("-recover-messages must be at least 1000")
	case o.warmup < 0 || o.window <= 0 || o.limit <= o.warmup+o.window:
		return nil, errors.New("-window must be positive and -limit longer than -warmup plus -window")
	}
	o.contenders = []contender{a}
	if b.Command != "" {
		o.contenders = append(o.contenders, b)
	}
	var err error
	o.workloads, err = selectWorkloads(strings.Split(only, ","))
	return &o, err
}

// cleanUpOnSignal keeps an interrupted run from leaving servers or stores behind.
func cleanUpOnSignal() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		abandonDeployment()
		os.Exit(130)
	}()
}
