package main

import (
	"fmt"
	"math"
	"time"

	"github.com/keepwarm/keepwarm/hack/measure"
)

// slowQuery is the time in WordPress above which a case counts towards the means.
const slowQuery = 5 * time.Millisecond

// timing holds the times of one case: ours, and WordPress's with the args as written and with counting and priming off.
type timing struct {
	id                  string
	ours, written, lean time.Duration
	differs             bool
	statements          []statement
}

type statement struct {
	text string
	took time.Duration
}

func (t timing) overBound() bool { return t.ours > t.written*12/10+time.Millisecond }

func (t timing) print() {
	if !*verbose && !t.overBound() && !t.differs {
		return
	}
	fmt.Printf("  %-48s %8.2f ms, WordPress %8.2f ms", t.id, measure.Milliseconds(t.ours), measure.Milliseconds(t.written))
	if t.written > slowQuery {
		fmt.Printf(", lean %8.2f ms", measure.Milliseconds(t.lean))
	}
	if t.overBound() {
		fmt.Print("  OVER THE BOUND")
	}
	if t.differs {
		fmt.Print("  DIFFERS")
	}
	fmt.Println()
	if *showSQL {
		for _, s := range t.statements {
			fmt.Printf("    %8.2f ms  %s\n", measure.Milliseconds(s.took), s.text)
		}
	}
}

func summarize(name string, timings []timing) {
	var slow, over, differ int
	var written, lean float64
	for _, t := range timings {
		if t.written > slowQuery {
			slow++
			written += math.Log(float64(t.written) / float64(t.ours))
			lean += math.Log(float64(t.lean) / float64(t.ours))
		}
		if t.overBound() {
			over++
		}
		if t.differs {
			differ++
		}
	}
	if len(timings) > 0 {
		fmt.Printf("%s: %d cases, %d differ, %d over 1.2x + 1 ms (target 0)\n", name, len(timings), differ, over)
	}
	if slow > 0 {
		fmt.Printf("  the %d over %v in WordPress: %.1fx as written (target 10), %.1fx without counting and priming (target 4)\n",
			slow, slowQuery, math.Exp(written/float64(slow)), math.Exp(lean/float64(slow)))
	}
}
