package wpquery

import (
	"context"
	"slices"
)

// planner finds the IDs of a page of posts.
//
// A plan (plan.go) considers every post that could match, and starts from the most selective index.
// A window (window.go) considers only the first posts in the order, and stops at a full page.
// For most lists a window is far cheaper, and for a rare value it is useless. The planner tries windows (walk.go)
// for as long as estimates (estimate.go) and the windows' own yield say that they will pay, and then runs the plan.
type planner struct {
	site *lookups
	// kinds are alternatives, each of which is a stretch of the index type_status_date. anyKind tests for them all at once.
	kinds   []condition
	anyKind condition
	// dated are the tests that this index can answer too, and tests are all others.
	dated, tests []condition
	// sorted are tests too, whose rows hold the values to sort by.
	sorted      []*sortRows
	order       order
	withParents bool
	// withPosts has a statement that stops at a full page bring the whole posts too, which saves a round trip.
	withPosts bool
	// unpaged says that no walk can stop early.
	unpaged   bool
	estimates *estimates
}

func newPlanner(site *lookups, kinds []condition, anyKind, filter condition, o order) *planner {
	p := &planner{site: site, kinds: kinds, anyKind: anyKind, order: o}
	if filter == never {
		p.kinds = nil
	}
	for _, factor := range factors(filter) {
		if key, ok := find(o.keys, func(key orderKey) bool { return key.rows != nil && key.rows.test == factor }); ok {
			p.sorted = append(p.sorted, key.rows)
		} else if isDated(factor) {
			p.dated = append(p.dated, factor)
		} else {
			p.tests = append(p.tests, factor)
		}
	}
	position := func(rows *sortRows) int {
		return slices.IndexFunc(o.keys, func(key orderKey) bool { return key.rows == rows })
	}
	slices.SortFunc(p.sorted, func(a, b *sortRows) int { return position(a) - position(b) })
	return p
}

func (p *planner) filter() condition { return conjoin(p.tests) }

func (p *planner) rowTests() []*rowTest {
	return append(leaves[*rowTest](p.filter()), mapped(p.sorted, func(rows *sortRows) *rowTest { return rows.test })...)
}

// inIndexOrder reports whether an index holds each kind of post in the order.
func (p *planner) inIndexOrder() bool {
	return p.order.byDate() || p.order.indexable() && p.estimates != nil && p.estimates.ordered
}

// indexTest is all that the index type_status_date can answer.
func (p *planner) indexTest(kinds condition) condition {
	return allOf(append([]condition{kinds}, p.dated...)...)
}

// conjoin is allOf for tests that it has already merged, and whose identity the estimates rest on.
func conjoin(tests []condition) condition {
	switch len(tests) {
	case 0:
		return nil
	case 1:
		return tests[0]
	}
	return &group{members: tests}
}

func without(tests []condition, test condition) condition {
	return conjoin(slices.DeleteFunc(slices.Clone(tests), func(c condition) bool { return c == test }))
}

func isDated(c condition) bool {
	return len(leaves[*rowTest](c)) == 0 && !slices.ContainsFunc(leaves[*columnTest](c), func(test *columnTest) bool {
		return test.indexed || slices.ContainsFunc(test.columns, func(column string) bool { return column != "post_date" && column != "ID" })
	})
}

// with returns a planner for the posts that pass one more test, in another order.
func (p *planner) with(test condition, o order) *planner {
	narrowed := *p
	narrowed.tests, narrowed.order = slices.Concat(factors(test), p.tests), o
	return &narrowed
}

func (p *planner) find(ctx context.Context, page span) ([]hit, error) {
	if len(p.kinds) == 0 {
		return nil, nil
	}
	p.unpaged = page.size == 0 || page.end() > maxWindow
	if key, _ := p.order.boundKey(); key.column == "post_date" && !p.order.byDate() && len(p.sorted) == 0 && !p.unpaged {
		return p.byDateFirst(ctx, key, page)
	}
	return p.byAllKeys(ctx, page)
}

// byDateFirst is for an order whose further keys only break ties of the date, which an index has in order and which seldom ties.
func (p *planner) byDateFirst(ctx context.Context, date orderKey, page span) ([]hit, error) {
	first, err := p.with(nil, order{keys: []orderKey{date}, descending: date.descending}).find(ctx, span{size: page.end() + 1})
	if err != nil || len(unique(mapped(first, func(h hit) string { return h.bound }))) == len(first) {
		return page.cut(first), err
	}
	narrowed := *p
	if int64(len(first)) > page.end() {
		upTo := "<= "
		if date.descending {
			upTo = ">= "
		}
		narrowed.dated = append(slices.Clip(p.dated), compared("post_date", upTo+literal(first[page.end()-1].bound)))
	}
	return narrowed.byAllKeys(ctx, page)
}

func (p *planner) byAllKeys(ctx context.Context, page span) ([]hit, error) {
	if obvious, ok := p.obviousPlan(); ok {
		return p.run(ctx, obvious, page)
	}
	if err := p.estimate(ctx); err != nil {
		return nil, err
	}
	if !p.unpaged {
		if found, ok, err := p.shortcut(ctx, page); ok || err != nil {
			return found, err
		}
	}
	best, err := p.bestPlan(ctx)
	if err != nil {
		return nil, err
	}
	return p.run(ctx, best, page)
}

// shortcut tries to fill the page without considering every post.
func (p *planner) shortcut(ctx context.Context, page span) ([]hit, bool, error) {
	switch unranked := (order{keys: p.order.keys, descending: p.order.descending}); {
	case p.inIndexOrder():
		if p.cheapest().walks() {
			return nil, false, nil // That plan is itself a walk, and stops at a full page.
		}
		return p.walk(ctx, page)
	case len(p.order.ranks) > 0 && unranked.byDate():
		return p.bestRanksOnly(ctx, page, unranked)
	case len(p.sorted) > 0:
		return p.sortMetaFirst(ctx, page)
	}
	return p.sortPostsFirst(ctx, page)
}

// bestRanksOnly looks among the posts with the search terms in their titles, which outrank all others.
// If they fill the page, the content of the others need not be read.
func (p *planner) bestRanksOnly(ctx context.Context, page span, unranked order) ([]hit, bool, error) {
	titled := slices.DeleteFunc(slices.Clone(p.order.ranks), func(rank condition) bool {
		return leaves[*columnTest](rank)[0].columns[0] != "post_title"
	})
	if len(titled) == 0 {
		return nil, false, nil
	}
	found, ok, err := p.with(titled[0], unranked).walk(ctx, page)
	if ok || err != nil {
		return found, ok, err
	}
	// Whatever passes a better grade passes this one too.
	loosest := titled[len(titled)-1]
	narrowed := p.with(loosest, p.order)
	// Reading all the titles is so cheap beside reading all the content that one match is reason enough to try.
	// Otherwise it must be sure to fill the page.
	promising := false
	if 3*narrowed.cheapest().cost < p.cheapest().cost {
		promising, err = narrowed.amongNewest(ctx, p.estimates.posts/16, 1)
	} else if len(titled) > 1 {
		_, promising, err = p.with(loosest, unranked).walk(ctx, page)
	}
	if !promising || err != nil {
		return nil, false, err
	}
	best, err := narrowed.bestPlan(ctx)
	if err == nil {
		found, err = narrowed.run(ctx, best, page)
	}
	return found, err == nil && int64(len(found)) == page.size, err
}

// count returns the number of posts that match.
func (p *planner) count(ctx context.Context) (int64, error) {
	unordered := p.with(conjoin(mapped(p.sorted, func(rows *sortRows) condition { return rows.test })), order{})
	unordered.sorted, unordered.unpaged = nil, true
	unordered.withParents, unordered.withPosts = false, false
	chosen, ok := unordered.obviousPlan()
	if !ok {
		err := unordered.estimate(ctx)
		if err == nil {
			chosen, err = unordered.bestPlan(ctx)
		}
		if err != nil {
			return 0, err
		}
	}
	result, err := p.site.query(ctx, "SELECT STRAIGHT_JOIN COUNT(*) "+unordered.fromWhere(chosen, p.anyKind, ""))
	if err != nil {
		return 0, err
	}
	return integer(result.Rows[0][0]), nil
}
