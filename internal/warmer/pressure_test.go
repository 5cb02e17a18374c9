package warmer

import (
	"testing"
	"time"
)

func TestRedisStaysFullUntilTheNextWriteIsDue(t *testing.T) {
	refused := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, took := range []time.Duration{0, 3 * time.Second, 30 * time.Second} {
		var p pressure
		p.noteRefusal(took, refused)
		p.noteRefusal(0, refused)
		// The back-off is up to a lease and the query's length, and then the query runs again.
		next := refused.Add(Lease + 2*took)
		if !p.full(next) || p.full(next.Add(Lease)) {
			t.Errorf("after a query of %v, Redis counts as full for %v", took, p.fullUntil.Sub(refused))
		}
	}
}
