package warmer

import (
	"context"
	"time"
)

// pressure is the evidence that Redis is short of memory.
type pressure struct {
	// fullUntil is when another write would have been refused, if Redis were still full.
	fullUntil time.Time
	// The last time that an entry was lost, Redis's count of evictions rose, and a refill was put off for that reason.
	lost, evicted, paused time.Time
	evictions             int64
	counted               bool
}

// noteRefusal allows for the longest back-off before the next write, which grows with the query's length, and for the query.
func (p *pressure) noteRefusal(took time.Duration, now time.Time) {
	p.fullUntil = later(p.fullUntil, now.Add(Lease+Lease/2+2*took))
}

func (p *pressure) full(now time.Time) bool { return now.Before(p.fullUntil) }

func (p *pressure) evicting() bool { return time.Since(p.paused) < lossLongest+lossWindow }

// noteLoss counts a lost value or lock. If Redis keeps evicting it, the refill waits: it would only be evicted again.
func (w *Warmer) noteLoss(e *entry) {
	now := e.now()
	if now.Sub(e.lastLoss) > lossWindow+e.lossPause() {
		e.losses = 0
	}
	e.losses, e.lastLoss = e.losses+1, now
	w.pressure.lost = time.Now()
	if pause := e.lossPause(); pause > 0 && time.Since(w.pressure.evicted) < lossWindow {
		e.notBefore = now.Add(pause)
		w.pressure.paused = time.Now()
	}
}

// countEvictions tells evictions from purges, which look alike. It asks only while entries are being lost.
func (w *Warmer) countEvictions(ctx context.Context) {
	w.mu.Lock()
	losing := time.Since(w.pressure.lost) < lossLongest+lossWindow
	w.pressure.counted = w.pressure.counted && losing
	w.mu.Unlock()
	if !losing {
		return
	}
	evictions, err := w.Store.Evictions(ctx)
	if err != nil {
		return // Without INFO, the budget still paces the refills.
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pressure.counted && evictions > w.pressure.evictions {
		w.pressure.evicted = time.Now()
	}
	w.pressure.evictions, w.pressure.counted = evictions, true
}
