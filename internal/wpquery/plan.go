package wpquery

import (
	"context"
	"slices"
	"strings"
)

const (
	// fewPosts is the length up to which a list of IDs or slugs is the best start, whatever else the query has.
	fewPosts = 200
	// worthSampling is the cost of a plan, in microseconds, above which a better choice repays a round trip.
	worthSampling = 2000
	// maxListed caps the tests that become joins, of which a server allows 61.
	maxListed = 8
)

// plan is a way to consider every post that could match. By default it takes those of the right kind and date.
type plan struct {
	// sources list the posts to consider instead.
	sources []*rowTest
	// narrowed leaves it to the server to start from the index of some column, such as the author.
	narrowed bool
	// fromSorted takes them from the meta rows to sort by, and scans from the table itself.
	fromSorted, scans bool
	// tests are what those posts must pass besides.
	tests condition
	// listed are the tests whose posts are listed once, since that is cheaper than looking at each post's rows.
	listed []*rowTest
	cost   float64
}

// walks reports whether the plan follows the date index, so that in its order it stops at a full page.
func (c plan) walks() bool {
	return len(c.sources)+len(c.listed) == 0 && !c.narrowed && !c.fromSorted && !c.scans
}

// obviousPlan returns the plan if there is no choice to make.
func (p *planner) obviousPlan() (plan, bool) {
	for _, c := range p.tests {
		test, ok := c.(*columnTest)
		if ok && test.indexed && len(test.values) <= fewPosts && (test.columns[0] == "ID" || test.columns[0] == "post_name") {
			return plan{narrowed: true, tests: p.filter()}, true
		}
	}
	filter := p.filter()
	hasChoice := len(p.rowTests()) > 0 || hasIndexedTest(filter) ||
		p.readsRows() && (!p.order.byDate() || p.mayWalkFar())
	return plan{tests: filter}, !hasChoice
}

// siftingColumns are those by which a query may want very few posts.
var siftingColumns = strings.Fields("post_title post_excerpt post_content post_date_gmt post_modified post_modified_gmt menu_order comment_count")

// mayWalkFar reports whether a walk that tests nothing but the posts' own rows may have to read most of them.
func (p *planner) mayWalkFar() bool {
	return len(p.rowTests())+len(p.dated) == 0 && (p.unpaged || slices.ContainsFunc(leaves[*columnTest](p.filter()), func(test *columnTest) bool {
		return slices.ContainsFunc(test.columns, func(column string) bool { return slices.Contains(siftingColumns, column) })
	}))
}

// readsRows reports whether the index type_status_date lacks a column that is needed.
func (p *planner) readsRows() bool {
	return p.withParents || len(leaves[*columnTest](p.filter())) > 0 || !p.order.covered()
}

// bestPlan samples values if the choice may depend on them.
func (p *planner) bestPlan(ctx context.Context) (plan, error) {
	if len(p.tests)+len(p.rowTests())+len(p.sorted) > 2 {
		if err := p.sample(ctx); err != nil {
			return plan{}, err
		}
	}
	return p.cheapest(), nil
}

// cheapest takes a value that has not been sampled to be rare, so that its cost is one that no plan can avoid.
func (p *planner) cheapest() plan {
	m := model{p.estimates, 0.01}
	best := p.costed(m, p.allPosts(p.filter(), p.readsRows()), m.posts)
	consider := func(candidate plan, posts float64) {
		if candidate = p.costed(m, candidate, posts); candidate.cost < best.cost {
			best = candidate
		}
	}
	for _, test := range p.tests {
		if column, ok := test.(*columnTest); ok && column.indexed && m.rows[test] < m.posts {
			candidate := p.costed(m, plan{narrowed: true, tests: without(p.tests, test), cost: m.rows[test] * (indexRowCost + postLookupCost)}, m.rows[test])
			if candidate.cost < best.cost {
				candidate.tests = conjoin(append([]condition{test}, factors(candidate.tests)...))
				best = candidate
			}
		} else if candidate, posts, ok := m.startFrom(test); ok {
			if candidate.tests = p.filter(); condition(candidate.sources[0]) == test {
				candidate.tests = without(p.tests, test)
			}
			consider(candidate, posts)
		}
	}
	if len(p.sorted) > 0 {
		rows := p.sorted[0].test
		consider(plan{fromSorted: true, tests: p.filter(), cost: m.rows[rows] * metaRowCost}, m.matches(rows))
	}
	return best
}

// allPosts returns the plan without a source. Reading much of the table in its own order beats jumping to each row.
func (p *planner) allPosts(tests condition, readsRows bool) plan {
	const scanFrom = 0.4 // of the table, as estimated. The true share is often half the estimate.
	switch e := p.estimates; {
	case !readsRows:
		return plan{tests: tests, cost: e.stretch * indexRowCost}
	case e.posts > scanFrom*e.table && (!p.inIndexOrder() || p.mayWalkFar()):
		return plan{tests: tests, scans: true, cost: e.table * tableRowCost}
	default:
		return plan{tests: tests, cost: e.stretch*indexRowCost + e.posts*postLookupCost}
	}
}

// startFrom returns sources that list at least the posts which pass c, and how many posts that is.
func (m model) startFrom(c condition) (start plan, posts float64, ok bool) {
	switch c := c.(type) {
	case *rowTest:
		return plan{sources: []*rowTest{c}, cost: m.scanCost(c)}, m.matches(c), !c.absent
	case *group:
		for _, member := range c.members {
			next, nextPosts, nextOK := m.startFrom(member)
			switch {
			case c.either && !nextOK:
				return plan{}, 0, false
			case c.either:
				start, posts, ok = plan{sources: append(start.sources, next.sources...), cost: start.cost + next.cost}, posts+nextPosts, true
			case nextOK && (!ok || next.cost+nextPosts*metaProbeCost < start.cost+posts*metaProbeCost):
				start, posts, ok = next, nextPosts, true
			}
		}
	}
	return start, posts, ok
}

// costed arranges the plan's tests, decides which to list, and adds the cost of testing and sorting that many posts.
func (p *planner) costed(m model, candidate plan, posts float64) plan {
	fromPosts := len(candidate.sources) == 0 && !candidate.fromSorted
	candidate.tests = m.arranged(candidate.tests)
	lookups := posts
	// The server tests a post's own row and its probes together: before the lists if the posts come first, else after.
	probed := 1.0
	var decide func(c condition, reach float64, required bool)
	decide = func(c condition, reach float64, required bool) {
		switch c := c.(type) {
		case *group:
			for _, member := range c.members {
				decide(member, reach, required && !c.either)
				reach *= m.goesOn(c, member)
			}
			return
		case *rowTest:
			listing := m.scanCost(c) + max(reach, lookups)*tempRowCost
			if listing < reach*m.probeCost(c) && len(candidate.listed) < maxListed {
				candidate.listed, candidate.cost = append(candidate.listed, c), candidate.cost+listing
				if required && fromPosts {
					// Estimates flatter this plan over starting from the list: those of large ranges run double, but that of posts is capped.
					candidate.cost += reach * tempRowCost
					probed /= max(m.passes(c), 0.01)
				} else if required {
					lookups *= m.passes(c)
				}
				return
			}
		}
		candidate.cost += min(reach*probed, posts) * m.probeCost(c)
	}
	decide(candidate.tests, min(posts, m.posts), true)
	if !fromPosts {
		candidate.cost += lookups * postLookupCost
	}
	matching := min(posts, m.posts) * m.passes(candidate.tests)
	for _, key := range p.order.keys {
		if !candidate.fromSorted || key.rows != p.sorted[0] {
			candidate.cost += matching * key.cost
		}
	}
	return candidate
}
