package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
	"github.com/keepwarm/keepwarm/internal/plan"
	"github.com/keepwarm/keepwarm/test/conformance"
	"github.com/keepwarm/keepwarm/test/site"
	"github.com/keepwarm/keepwarm/test/stack"
)

// Each time is the least of up to maxRepeats runs, which stop once they have taken repeatFor.
const (
	maxRepeats = 9
	repeatFor  = 60 * time.Millisecond
)

type bench struct {
	pool    *database.Pool
	judge   *conformance.Judge
	backend v1alpha1.CacheBackendSpec
}

func newBench(ctx context.Context, address string) (*bench, error) {
	pool, err := database.Open(database.Server{Address: address, Username: "root"})
	if err != nil {
		return nil, err
	}
	judge, err := conformance.StartJudge(ctx, stack.WordPress{MySQL: address})
	if err != nil {
		pool.Close()
		return nil, err
	}
	backend := v1alpha1.CacheBackendSpec{WordPress: site.WordPress()}
	backend.WordPress.DropIn = v1alpha1.DropInWPRedis // It stores what serialize() gives, even for null.
	return &bench{pool: pool, judge: judge, backend: backend}, nil
}

func (b *bench) close() {
	b.pool.Close()
	if err := b.judge.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "rebuild: WordPress:", err)
	}
}

func (b *bench) measureAll(ctx context.Context, name string, cases []conformance.Case) error {
	var timings []timing
	for _, c := range cases {
		t, err := b.time(ctx, c)
		if _, invalid := errors.AsType[*plan.Error](err); c.File == "generated" && (invalid || errors.Is(err, database.ErrRejected)) {
			continue // WordPress fails on these args too, or the result is past the limits.
		}
		if errors.Is(err, database.ErrRejected) {
			fmt.Printf("  %-48s NOT TIMED: %v\n", c.ID, err) // On a large site, a list without paging can pass the limits.
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.ID, err)
		}
		t.print()
		timings = append(timings, t)
	}
	summarize(name, timings)
	return nil
}

func (b *bench) time(ctx context.Context, c conformance.Case) (timing, error) {
	t := timing{id: c.ID, ours: math.MaxInt64, written: math.MaxInt64, lean: math.MaxInt64}
	spec := v1alpha1.CachedQuerySpec{PHPArgs: source(c.Args), IgnoreArgs: c.Ignore, Reader: v1alpha1.ReaderObjectCache, BlogID: 1}
	var built plan.Built
	ours := func() (time.Duration, error) {
		var traced tracer
		start := time.Now()
		compiled, err := plan.Compile(&spec, &b.backend, start)
		if err != nil {
			return 0, err
		}
		err = b.pool.Read(ctx, database.Limits{Database: "wordpress", Timeout: time.Minute, Slots: 4}, func(ctx context.Context, db database.Querier) error {
			traced.Querier = db
			built, err = compiled.Build(ctx, &traced)
			return err
		})
		took := time.Since(start)
		if took < t.ours {
			t.statements = traced.statements
		}
		return took, err
	}
	var digest string
	written := func() (took time.Duration, err error) {
		took, digest, err = b.judge.Time(c.Args)
		return took, err
	}
	lean := func() (time.Duration, error) {
		took, _, err := b.judge.Time(conformance.With(c.Args, "no_found_rows", true, "update_post_meta_cache", false, "update_post_term_cache", false))
		return took, err
	}

	if err := improve(&t.ours, ours); err != nil {
		return t, err
	}
	if err := improve(&t.written, written); err != nil {
		return t, err
	}
	if t.written > slowQuery {
		if err := improve(&t.lean, lean); err != nil {
			return t, err
		}
	}
	// A pause of the machine looks like a slow query, so both sides get more tries before the bound counts as broken.
	for try := 0; try < 3 && t.overBound(); try++ {
		if err := improve(&t.ours, ours); err != nil {
			return t, err
		}
		if err := improve(&t.written, written); err != nil {
			return t, err
		}
	}
	if got := conformance.Digest(built.Value); got != digest && !c.Has("random") {
		answer, err := b.judge.Answer(c.Args)
		t.differs = !answer.TooSlow && !slices.Contains(answer.Digests, got)
		return t, err
	}
	return t, nil
}

// tracer times each statement.
type tracer struct {
	database.Querier
	statements []statement
}

func (t *tracer) Query(ctx context.Context, text string) (database.Result, error) {
	start := time.Now()
	result, err := t.Querier.Query(ctx, text)
	t.statements = append(t.statements, statement{text, time.Since(start)})
	return result, err
}

func improve(least *time.Duration, run func() (time.Duration, error)) error {
	var spent time.Duration
	for repeat := 0; repeat < maxRepeats && spent < repeatFor; repeat++ {
		took, err := run()
		if err != nil {
			return err
		}
		*least, spent = min(*least, took), spent+took
	}
	return nil
}

// source writes a value as PHP.
func source(value php.Value) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
	case *php.Array:
		var items []string
		for key, item := range value.All() {
			items = append(items, source(key)+" => "+source(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(value)
}
