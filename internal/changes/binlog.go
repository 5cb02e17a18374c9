package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	readTimeout = 3 * time.Second
	// idleProbeDelay is how long transactions that match no watch wait, so that they share one probe.
	idleProbeDelay    = 250 * time.Millisecond
	firstProbePause   = time.Millisecond
	longestProbePause = 200 * time.Millisecond
	// outageGrace is how long the stream may be down before that is reported. It resumes where it broke off.
	outageGrace = 5 * time.Second
	// lagGrace is how long a change may stay invisible before that is reported.
	lagGrace = 10 * time.Second
)

// binlogSource marks entries for the transactions in the log, each once readers can see it.
type binlogSource struct {
	config *Config
	// report is given every new status, and whether the binlog can be had.
	report func(status Status, usable bool)
	wake   wake.Signal

	mu       sync.Mutex // guards the next two fields; the rest belong to run
	requests map[string]request
	reached  position

	sub     *subscription
	matcher matcher
	looks   looks
	// screened is the last pending transaction that was tried on the watches, and urgent whether any matched.
	screened *transaction
	urgent   bool
	probeAt  time.Time
	probeErr error
}

func newBinlogSource(config *Config, report func(Status, bool)) *binlogSource {
	read := func(ctx context.Context, read func(context.Context, database.Querier) error) error {
		return config.Pool.Read(ctx, database.Limits{Database: config.Database, Timeout: readTimeout}, read)
	}
	return &binlogSource{
		config:   config,
		report:   report,
		wake:     wake.NewSignal(),
		requests: map[string]request{},
		matcher:  matcher{index: newIndex(config.Database), schema: &schema{read: read, tables: map[tableName]tableInfo{}}},
	}
}

func (b *binlogSource) follow(id string, r request) {
	b.mu.Lock()
	b.requests[id] = r
	b.mu.Unlock()
	b.wake.Raise()
}

func (b *binlogSource) checkpoint() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reached.String()
}

func (b *binlogSource) run(ctx context.Context) {
	// Statements have any write at all rebuild every entry. The stamps move only for posts and terms.
	log := origin{server: b.config.Binlog, needsRows: b.config.Source == v1alpha1.SourceAuto}
	var unsubscribe func()
	b.sub, unsubscribe = b.config.Streams.subscribe(log, b.config.Database, b.wake)
	defer unsubscribe()

	checkpoint, resuming := parsePosition(b.config.Resume)
	for next := time.Now(); b.wake.Wait(ctx, next); {
		if pending, _ := b.sub.peek(); resuming && len(pending) > 0 {
			b.sub.resume(ctx, checkpoint)
			resuming = false
		}
		b.takeRequests(ctx)
		pending, state := b.sub.peek()
		if resuming && len(pending) > 0 {
			continue
		}
		probeAt := b.advance(ctx, pending, state)
		next = earliest(time.Now().Add(time.Second), probeAt, b.looks.take(time.Now(), b.config.Notify))
		b.matcher.history.trim(time.Now())
		b.publish()
	}
}

// takeRequests updates the index, and matches each new interest against what its build may have missed.
func (b *binlogSource) takeRequests(ctx context.Context) {
	b.mu.Lock()
	requests := b.requests
	if len(requests) == 0 {
		b.mu.Unlock()
		return
	}
	b.requests = map[string]request{}
	b.mu.Unlock()

	m := &b.matcher
	var replay []*record
	from, beyondHistory := map[*entry]uint64{}, map[*entry]*record{}
	for id, r := range requests {
		if r.interest == nil {
			m.index.remove(id)
			delete(b.looks.last, id)
			continue
		}
		e := m.index.put(id, r.interest)
		switch missed, known := m.history.since(r.since); {
		case !known && len(e.watches) > 0:
			beyondHistory[e] = m.history.last()
		case len(missed) > 0:
			from[e] = missed[0].number
			if len(missed) > len(replay) {
				replay = missed
			}
		}
	}
	if m.index.tablesChanged {
		for key := range m.index.tables {
			b.sub.include(key.name.database)
		}
		m.findHidden(ctx) // now, so that no write has to wait for it
	}
	b.screened = nil
	b.notify(beyondHistory)
	if len(from) > 0 {
		b.notify(m.rematch(ctx, replay, from))
	}
}

// advance handles the pending transactions that have become visible, and returns when to try the rest.
func (b *binlogSource) advance(ctx context.Context, pending []*transaction, state streamState) time.Time {
	if len(pending) == 0 {
		return time.Time{}
	}
	due := b.probeAt
	if idleDue := pending[0].seen.Add(idleProbeDelay); idleDue.After(due) && !b.isUrgent(ctx, pending) {
		due = idleDue
	}
	if time.Now().Before(due) {
		return due
	}

	var count int
	var how proof
	b.probeErr = b.matcher.schema.read(ctx, func(ctx context.Context, q database.Querier) (err error) {
		count, how, err = countVisible(ctx, q, pending, state, b.config.Replica)
		return err
	})
	if b.probeErr != nil {
		b.probeAt = time.Now().Add(longestProbePause)
		return b.probeAt
	}
	if visible := pending[:count]; count > 0 {
		for _, t := range visible {
			b.matcher.noteSchemaChanges(t)
		}
		b.notify(b.matcher.match(ctx, b.matcher.history.add(visible, how, time.Now())))
		b.sub.done(visible)
		b.screened, b.urgent = nil, false
	}
	pause := firstProbePause
	if count < len(pending) { // a tenth of the wait so far keeps a short gap short, and a long one cheap
		pause = min(max(pause, time.Since(pending[count].seen)/10), longestProbePause)
	}
	b.probeAt = time.Now().Add(pause)
	return b.probeAt
}

// isUrgent tells whether an entry may be waiting for one of the pending transactions.
func (b *binlogSource) isUrgent(ctx context.Context, pending []*transaction) bool {
	for _, t := range pending[slices.Index(pending, b.screened)+1:] {
		if b.urgent {
			break
		}
		b.screened = t
		b.urgent = len(t.rows) == 0 || len(t.broad) > 0 || len(b.matcher.screen(ctx, []*record{{transaction: t}})) > 0
	}
	return b.urgent
}

func (b *binlogSource) notify(affected map[*entry]*record) {
	byRecord := map[*record][]string{}
	for e, r := range affected {
		byRecord[r] = append(byRecord[r], e.id)
	}
	for r, ids := range byRecord {
		b.config.Notify(ids, r.mark(0))
		b.looks.owe(ids, r, time.Now())
	}
}

// publish brings the checkpoint and the status up to date.
func (b *binlogSource) publish() {
	pending, state := b.sub.peek()
	status := Status{Source: v1alpha1.SourceBinlog}
	reached := state.head.end
	if len(pending) > 0 {
		reached, status.Lag = pending[0].start, time.Since(pending[0].seen)
	}
	if r := b.looks.oldest(); r != nil {
		reached = r.start
	}
	b.mu.Lock()
	b.reached = reached
	b.mu.Unlock()

	_, refused := errors.AsType[refusal](state.err)
	usable := false
	switch {
	case refused:
		status.Message = state.err.Error()
	case state.err != nil && time.Since(state.downAt) > outageGrace:
		status.Message = "the binlog cannot be reached: " + state.err.Error()
	case b.matcher.history.last() == nil && status.Lag < time.Second:
		return // not until builds that begin from now on are known to be followed
	case !state.info.logs(b.config.Database):
		status.Message = "the binlog leaves this database out: change the server's binlog-do-db or binlog-ignore-db"
	case status.Lag > lagGrace && b.probeErr != nil:
		usable, status.Message = true, "changes wait, since the database cannot be asked whether it shows them: "+b.probeErr.Error()
	case status.Lag > lagGrace:
		usable, status.Message = true, fmt.Sprintf("changes have been in the binlog for over %s, but queries do not see them yet: "+
			"check that mysql.address replicates from the writer, and its lag", lagGrace)
	case state.info.logsStatements:
		usable, status.Healthy = true, true
		status.Message = "following the binlog, where any write rebuilds every entry: set binlog_format=ROW to rebuild only what changed"
	default:
		usable, status.Healthy, status.Message = true, true, "following the binlog"
	}
	b.report(status, usable)
}
