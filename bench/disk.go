package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	largePayload = 1 << 10 // above this, the disk may be what limits a server
	diskBlock    = 4096

	probeTime     = 500 * time.Millisecond // for each way of writing
	probeMaxBytes = 1 << 30
)

// storingOperations are those that each put one payload on the disk.
var storingOperations = []string{"acknowledged publish", "acknowledged put", "stored message", "publish, delivery and ack"}

// A diskRate is how fast the disk takes synced sequential writes, in the best of the plain ways.
type diskRate struct {
	MiBPerSecond float64 `json:"mib_per_s"`
	WriteMiB     int     `json:"write_mib"`
	Direct       bool    `json:"o_direct"`
}

func (r diskRate) String() string {
	way := "through the cache"
	if r.Direct {
		way = "with O_DIRECT"
	}
	return fmt.Sprintf("%.0f MiB/s in synced writes of %d MiB %s", r.MiBPerSecond, r.WriteMiB, way)
}

// measureDiskRate must run while no server does.
func measureDiskRate() (best diskRate, err error) {
	// O_DIRECT needs aligned memory, and a virtual disk may skip zeros.
	buffer, err := syscall.Mmap(-1, 0, 4<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return best, err
	}
	defer syscall.Munmap(buffer)
	rand.Read(buffer)
	for _, direct := range []bool{false, true} {
		for _, mib := range []int{1, 2, 4} {
			rate, err := appendRate(buffer[:mib<<20], direct)
			if err != nil {
				return best, fmt.Errorf("timing the disk under %s: %w", os.TempDir(), err)
			}
			if rate > best.MiBPerSecond {
				best = diskRate{rate, mib, direct}
			}
		}
	}
	return best, nil
}

// appendRate writes and syncs one chunk after another to a new file.
func appendRate(chunk []byte, direct bool) (mibPerSecond float64, err error) {
	syscall.Sync() // what earlier writes and deletions have left to do is not this file's cost
	file, err := scratchFile(direct)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	written, began := 0, time.Now()
	for ; time.Since(began) < probeTime && written < probeMaxBytes; written += len(chunk) {
		if err := writeSynced(file, chunk, written); err != nil {
			return 0, err
		}
	}
	return float64(written) / (1 << 20) / time.Since(began).Seconds(), nil
}

// measureSync returns the median time of overwriting one block and syncing it.
func measureSync() (time.Duration, error) {
	file, err := scratchFile(false)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	block := make([]byte, diskBlock)
	var times []time.Duration
	for began := time.Now(); len(times) < 5 || time.Since(began) < 100*time.Millisecond; {
		rand.Read(block)
		start := time.Now()
		if err := writeSynced(file, block, 0); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// scratchFile opens a file beside the stores that is gone once it is closed.
func scratchFile(direct bool) (*os.File, error) {
	named, err := os.CreateTemp("", "loadgen-disk-")
	if err != nil {
		return nil, err
	}
	defer named.Close()
	flags := os.O_WRONLY
	if direct {
		flags |= syscall.O_DIRECT
	}
	file, err := os.OpenFile(named.Name(), flags, 0)
	return file, errors.Join(err, os.Remove(named.Name()))
}

func writeSynced(file *os.File, bytes []byte, position int) error {
	if _, err := file.WriteAt(bytes, int64(position)); err != nil {
		return err
	}
	return syscall.Fdatasync(int(file.Fd()))
}
