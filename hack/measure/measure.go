// Package measure has what the benchmarks and the demo share.
package measure

import (
	"context"
	"flag"
	"log"
	"math"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// Main parses the flags and calls run, whose context ends at an interrupt so that it can stop its servers.
func Main(run func(context.Context) error) {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// Percentile sorts the samples, and returns the least that percent of them do not exceed, or 0 if there are none.
func Percentile(samples []time.Duration, percent float64) time.Duration {
	if len(samples) == 0 {
		return 0
	}
	slices.Sort(samples)
	return samples[max(1, int(math.Ceil(percent*float64(len(samples))/100)))-1]
}

// Milliseconds is d as a number to print.
func Milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
