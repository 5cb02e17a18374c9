package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/plan"
	"github.com/keepwarm/keepwarm/internal/warmer"
)

const (
	// adviseAfter is the rebuild time below which no advice is worth an EXPLAIN.
	adviseAfter = 10 * time.Millisecond
	// maxMessage keeps a server's error short, since it is stored in Redis and read at every visit.
	maxMessage = 900
)

// builder makes one key's value for the warmer. It compiles the plan anew each time: that takes microseconds,
// whereas kept plans would be a third of every replica's memory.
type builder struct {
	session *session
	spec    v1alpha1.CachedQuerySpec
	// date is the time at which the spec gave the key.
	date time.Time
}

func (b *builder) build(ctx context.Context, attempt warmer.Attempt) (warmer.Result, error) {
	s := b.session
	p, err := plan.Compile(&b.spec, s.spec, b.date)
	if err != nil {
		return warmer.Result{}, b.classify(ctx, err)
	}
	limits := database.Limits{
		Database: s.spec.MySQL.Database, Slots: int(s.spec.MySQL.MaxConcurrentQueries), Timeout: b.spec.Timeout.Value(), Slow: attempt.Slow,
	}
	var built plan.Built
	var result warmer.Result
	err = s.pool.Read(ctx, limits, func(ctx context.Context, db database.Querier) (err error) {
		if !s.charsetKnown.Load() {
			settled, err := plan.CheckCharset(ctx, db, s.spec)
			if err != nil {
				return err
			}
			s.charsetKnown.Store(settled)
		}
		began := time.Now()
		built, err = p.Build(ctx, db)
		result.Took = time.Since(began)
		return err
	})
	if err != nil {
		return result, b.classify(ctx, err)
	}

	result.Value, result.Rows = built.Value, int64(built.Rows)
	result.Content = strconv.FormatUint(xxhash.Sum64(built.Content), 36)
	result.DiffersFrom = func(existing []byte) bool { return p.DiffersFrom(built, existing) }
	if *b.spec.FollowChanges {
		interest, err := json.Marshal(built.Interest)
		if err != nil {
			return result, b.classify(ctx, err)
		}
		result.Interest = string(interest)
		result.Signalled = !built.Volatile && freshnessOf(&b.spec, p.HasStamps, s.follower.Status().Source) != v1alpha1.FreshnessTTL
	}
	if attempt.Advise && result.Took > adviseAfter {
		result.Advice = b.advise(ctx, limits, p, built)
	}
	return result, nil
}

// advise has a read of its own, with little time, so that it cannot fail or much delay a good value.
func (b *builder) advise(ctx context.Context, limits database.Limits, p *plan.Plan, built plan.Built) (notes string) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	err := b.session.pool.Read(ctx, limits, func(ctx context.Context, db database.Querier) error {
		advice, err := p.Advise(ctx, db, built)
		notes = strings.Join(advice.Notes, "\n")
		return err
	})
	if err != nil {
		b.session.log.V(1).Info("no advice", "error", err)
	}
	return notes
}

// classify tells a failure of the query, from which all replicas back off, from one of this replica.
func (b *builder) classify(ctx context.Context, err error) error {
	failure := &warmer.BuildError{Reason: v1alpha1.ReasonQueryFailed, Message: fmt.Sprintf("%.*s", maxMessage, err)}
	switch {
	case ctx.Err() != nil, errors.Is(err, database.ErrBusy):
		return warmer.ErrPostponed
	case errors.Is(err, database.ErrUnavailable), errors.Is(err, database.ErrAccessDenied):
		if b.session.probeMySQL(ctx) != nil {
			return warmer.ErrPostponed
		}
	case errors.Is(err, database.ErrTimeout):
		failure.Reason, failure.TimedOut = v1alpha1.ReasonQueryTimedOut, true
		failure.Message = fmt.Sprintf("the query was stopped at its timeout of %s: make it cheaper, or raise spec.timeout", b.spec.Timeout)
	case errors.Is(err, database.ErrRejected):
		failure.Final = true
	}
	return failure
}

func freshnessOf(spec *v1alpha1.CachedQuerySpec, hasStamps bool, source v1alpha1.ChangeSource) v1alpha1.Freshness {
	switch {
	case *spec.FollowChanges && source == v1alpha1.SourceBinlog:
		return v1alpha1.FreshnessBinlog
	case *spec.FollowChanges && source == v1alpha1.SourceStamps && hasStamps:
		return v1alpha1.FreshnessStamps
	}
	return v1alpha1.FreshnessTTL
}
