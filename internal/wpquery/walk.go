package wpquery

import (
	"context"
	"slices"
)

const (
	// maxWindows is the number of windows along an index after which the plan runs.
	maxWindows = 3
	// margin is how much further than expected a window must be able to reach.
	margin = 1.3
	// surprising is the number of hits that estimates must have promised for a window with none to disprove them.
	surprising = 5
)

// What a window along an index may cost: a fixed time, plus a share of the plan that grows with the reason for hope.
const (
	fixedBudget    = 300  // microseconds
	blindShare     = 0.05 // while nothing is known
	hopefulShare   = 0.1  // after a window that found nothing, or if the cost of the plan is itself a guess
	countedShare   = 0.3  // behind a gate, if indexes have counted the posts that pass each test
	promisingShare = 0.6  // after one that found some
)

// walker decides how far to walk along the index that has the posts in order. A reach of 0 leaves the page to the plan.
type walker struct {
	*planner
	model  model
	window window
	needed float64
	// known are the tests of whose share something is known, and counted says that indexes know that of all.
	known   condition
	counted bool
	// metGap is set once a window has had none of the matches promised.
	metGap bool
}

// walk tries one window after another.
func (p *planner) walk(ctx context.Context, page span) ([]hit, bool, error) {
	m := model{p.estimates, 1}
	w := &walker{
		planner: p, model: m, window: p.indexWindow(m), needed: float64(page.end()),
		known: conjoin(slices.DeleteFunc(slices.Clone(p.tests), isGuessed)), counted: !slices.ContainsFunc(p.tests, isUncounted),
	}
	var hits []hit
	var reached int64
	reach, err := w.firstReach(ctx)
	for windows := 1; err == nil && int64(reach) > reached; windows++ {
		var more []hit
		more, err = p.look(ctx, w.window, span{offset: reached, size: int64(reach) - reached}, page.end()-int64(len(hits)))
		hits, reached = append(hits, more...), int64(reach)
		if int64(len(hits)) == page.end() {
			return page.cut(hits), true, err
		}
		if err != nil || windows == maxWindows || reach >= min(m.posts, maxWindow) {
			break
		}
		reach, err = w.nextReach(ctx, reach, len(hits))
	}
	return nil, false, err
}

// affordable is the number of posts that a window can try for a share of the plan's cost.
func (w *walker) affordable(share float64) float64 {
	fixed, perPost := w.window.gate.cost(w.model, w.window.tests)
	perPost += (indexRowCost*w.model.stretch/w.model.posts + tempRowCost) * float64(len(w.kinds))
	return min((fixedBudget+share*w.cheapest().cost-fixed)/perPost, maxWindow)
}

func (w *walker) hopeless(expected float64) bool {
	return w.affordable(promisingShare) < margin*expected
}

// leastReach is how far a window must reach if all posts pass the tests of which nothing is known. It picks the gate for that.
func (w *walker) leastReach() float64 {
	expected := w.needed / w.model.passes(w.known)
	w.window.gate = w.model.gateFor(w.tests, expected)
	return expected
}

func (w *walker) firstReach(ctx context.Context) (float64, error) {
	expected := w.leastReach()
	// Until its values are sampled, the plan may be costlier than it seems.
	if w.hopeless(expected) {
		err := w.sample(ctx)
		if expected = w.leastReach(); err != nil || w.hopeless(expected) {
			return 0, err
		}
	}
	gate, share := &w.window.gate, blindShare
	if gate.test != nil && w.counted {
		share = countedShare
	}
	if w.affordable(share) < expected {
		gate.listed = false // A list does not pay for so few posts.
	}
	return min(w.affordable(share), max(5*expected, minWindow)), nil
}

// nextReach judges by the posts found so far.
func (w *walker) nextReach(ctx context.Context, reached float64, found int) (float64, error) {
	if found == 0 && w.known != nil && reached*w.model.passes(w.known) > surprising {
		return w.reachPastGap(reached), nil
	}
	share := promisingShare
	if found == 0 || w.known == nil {
		share = hopefulShare
	}
	expected := reached * w.needed / float64(max(found, 1))
	// A hit or two say little of how common they are.
	if doubtful := found <= 2; doubtful || w.hopeless(expected) {
		if err := w.sample(ctx); err != nil {
			return 0, err
		}
		if w.window.tests = w.model.arranged(w.filter()); doubtful {
			expected = max(expected, w.needed/w.model.passes(w.window.tests))
		}
	}
	w.window.gate = w.model.gateFor(w.tests, expected-reached)
	reach := min(3*expected, reached+w.affordable(share), maxWindow)
	if reach < margin*expected || expected > w.model.posts {
		return 0, nil
	}
	return reach, nil
}

// reachPastGap follows a window that had none of the matches promised. They may be old, or of another kind, or there are none.
// But those that an index has counted may only be behind a run of other posts, such as an import, which is worth one cheap look.
func (w *walker) reachPastGap(reached float64) float64 {
	reach := min(reached+w.affordable(blindShare), 16*reached, maxWindow)
	if w.metGap || !w.counted && w.window.gate.test == nil || reach < 3*reached {
		return 0
	}
	w.metGap = true
	return reach
}

// isGuessed reports whether nothing is known of the share of posts that pass.
func isGuessed(c condition) bool { return len(leaves[*rowTest](c)) == 0 && !hasIndexedTest(c) }

// isUncounted reports whether no index knows that share.
func isUncounted(c condition) bool {
	return isGuessed(c) || slices.ContainsFunc(leaves[*rowTest](c), func(test *rowTest) bool { return test.value != "" })
}
