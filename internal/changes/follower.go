package changes

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
)

// Mark says that an entry needs a rebuild that begins from now on. All replicas number a change alike,
// so a mark with the Log of an entry's last one, and a Seq not above it, asks for nothing new.
type Mark struct {
	Log string
	Seq uint64
	// At is when the write was seen.
	At time.Time
}

// Status says how changes are being noticed.
type Status struct {
	// Source is Binlog, Stamps or None. It is "" until builds that begin are sure to be followed.
	Source  v1alpha1.ChangeSource
	Healthy bool
	// Message also says what it would take to get the binlog.
	Message string
	// Lag is how long the oldest change in the binlog has waited to become visible.
	Lag time.Duration
}

// Config is one backend's set-up.
type Config struct {
	Source   v1alpha1.ChangeSource
	Database string
	// Pool is the one that rebuilds read from.
	Pool    *database.Pool
	Streams *Streams
	Binlog  database.Server
	// Replica says that Pool may be a read replica of Binlog.
	Replica bool
	// ReadStamps returns the values of Redis keys, with "" for an absent one.
	ReadStamps func(ctx context.Context, keys []string) ([]string, error)
	// Stamps are keys to read from the start, before an interest names them. That spares the first builds a second one.
	Stamps []string
	// Resume is a Checkpoint, or "". Without a usable one, anything may have changed before the start.
	Resume string
	// Notify must not block. It may be called from several goroutines.
	Notify func(ids []string, mark Mark)
	// OnStatus is called when Status has changed in more than its Lag.
	OnStatus func()
	Log      logr.Logger
}

// source is a way to notice writes.
type source interface {
	run(ctx context.Context)
	follow(id string, r request)
	checkpoint() string
}

// request is a call of Follow or, with no interest, of Forget.
type request struct {
	interest *Interest
	since    time.Time
}

// Follower follows the writes to one backend's database, and marks the entries that they can affect.
type Follower struct {
	config  Config
	sources map[v1alpha1.ChangeSource]source
	stamps  *stampSource

	mu           sync.Mutex // guards the fields below
	status       Status
	binlogStatus Status
	stampStatus  Status
	useStamps    bool
}

// NewFollower returns a Follower, which does nothing until Run.
func NewFollower(config Config) *Follower {
	f := &Follower{config: config, sources: map[v1alpha1.ChangeSource]source{}}
	if config.Source == v1alpha1.SourceNone {
		f.status = Status{Source: v1alpha1.SourceNone, Healthy: true, Message: "changes are not followed: entries are rebuilt on their schedule"}
		return f
	}
	if config.Source != v1alpha1.SourceStamps {
		f.sources[v1alpha1.SourceBinlog] = newBinlogSource(&f.config, f.onBinlogStatus)
	}
	if config.Source != v1alpha1.SourceBinlog {
		f.stamps = newStampSource(&f.config, func(status Status) { f.update(func() { f.stampStatus = status }) })
		f.sources[v1alpha1.SourceStamps] = f.stamps
	}
	if config.Source == v1alpha1.SourceStamps {
		f.useStamps = true
		f.stamps.enable(true)
	}
	return f
}

// Run follows changes until ctx ends. Call it once.
func (f *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, s := range f.sources {
		running.Go(func() { s.run(ctx) })
	}
	<-ctx.Done()
	running.Wait()
}

// Follow sets an entry's interest, which must not be changed afterwards. since is when the build that
// gave it began, by this process's clock: what that build may have missed is matched again.
func (f *Follower) Follow(id string, interest Interest, since time.Time) {
	for _, s := range f.sources {
		s.follow(id, request{&interest, since})
	}
}

// Forget stops following an entry.
func (f *Follower) Forget(id string) {
	for _, s := range f.sources {
		s.follow(id, request{})
	}
}

// StampsMoved says that Redis has reported a write to a stamp. Without it, a move is found by polling.
func (f *Follower) StampsMoved() {
	if f.stamps != nil {
		f.stamps.moved()
	}
}

// Checkpoint returns a value for Config.Resume, or "" if there is none just now.
// All changes before it have been passed to Notify, last looks included.
func (f *Follower) Checkpoint() string {
	if s := f.sources[f.Status().Source]; s != nil {
		return s.checkpoint()
	}
	return ""
}

// Status returns the present status.
func (f *Follower) Status() Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}

// onBinlogStatus has the stamps stand in for as long as the binlog cannot be had.
func (f *Follower) onBinlogStatus(status Status, usable bool) {
	useStamps := !usable && f.stamps != nil
	f.update(func() {
		if f.binlogStatus, f.useStamps = status, useStamps; !useStamps {
			f.stampStatus = Status{}
		}
	})
	if f.stamps != nil {
		f.stamps.enable(useStamps)
	}
}

// update applies a change to the sources' statuses, and derives the Follower's from them.
func (f *Follower) update(change func()) {
	f.mu.Lock()
	change()
	was, status := f.status, f.binlogStatus
	switch {
	case !f.useStamps:
	case f.stampStatus.Source == "":
		status = was
	case f.binlogStatus.Message == "":
		status = f.stampStatus
	default:
		status = f.stampStatus
		status.Message += ", since " + f.binlogStatus.Message
	}
	f.status = status
	f.mu.Unlock()

	if was.Lag = status.Lag; was != status {
		f.config.Log.Info("Change source", "source", status.Source, "healthy", status.Healthy, "message", status.Message)
		f.config.OnStatus()
	}
}
