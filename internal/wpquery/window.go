package wpquery

import (
	"context"
	"fmt"
	"slices"
)

const (
	// maxWindow is the most posts that a window holds.
	maxWindow = 20_000
	// minWindow is a size that costs little more than the statement itself.
	minWindow = 128
)

// window is a statement that selects ID and the keys k0, k1 and so on of a stretch of the posts in the order.
type window struct {
	sql func(stretch span) string
	// tests are what those posts must pass.
	tests condition
	gate  gate
}

// indexWindow is for an order that an index has.
func (p *planner) indexWindow(m model) window {
	bare := *p
	bare.withParents, bare.withPosts = false, false
	return window{tests: m.arranged(p.filter()), sql: func(stretch span) string { return bare.planSQL(plan{}, stretch) }}
}

// sortPostsFirst sorts the posts that pass the cheap tests, and applies the costly ones to the first of them.
func (p *planner) sortPostsFirst(ctx context.Context, page span) ([]hit, bool, error) {
	m := model{p.estimates, 1}
	var cheap, costly []condition
	for _, test := range p.tests {
		if m.probeCost(test) < postLookupCost {
			cheap = append(cheap, test)
		} else {
			costly = append(costly, test)
		}
	}
	if len(costly) == 0 {
		return nil, false, nil
	}
	sorting := p.allPosts(conjoin(cheap), len(cheap) > 0 || !p.order.covered())
	sorting.cost += m.posts * m.probeCost(sorting.tests)
	for _, key := range p.order.keys {
		sorting.cost += m.posts * key.cost
	}
	return p.sortFirst(ctx, page, m.posts*m.passes(sorting.tests), sorting.cost, window{tests: conjoin(costly), sql: func(stretch span) string {
		return windowSQL("p.ID", p.order.all(), p.fromWhere(sorting, p.anyKind, ""), stretch)
	}})
}

// sortMetaFirst sorts the rows of the meta key, and looks only at the posts of the first of them.
func (p *planner) sortMetaFirst(ctx context.Context, page span) ([]hit, bool, error) {
	m := model{p.estimates, 1}
	key, rows := p.order.keys[0], p.sorted[0].test
	if len(p.order.all()) > 2 {
		return nil, false, nil
	}
	isFirst := &columnTest{cost: metaProbeCost, text: fmt.Sprintf(
		"(SELECT 1 FROM %s r WHERE r.post_id = p.ID AND r.meta_id < w.meta_id AND %s LIMIT 1) IS NULL", rows.table, rows.where())}
	keys := []orderKey{{text: key.value.on("r"), descending: key.descending}, {text: "r.post_id", descending: p.order.descending}}
	return p.sortFirst(ctx, page, m.matches(rows), m.rows[rows]*(metaRowCost+indexRowCost), window{
		tests: conjoin(slices.Concat([]condition{p.indexTest(p.anyKind)}, p.tests, []condition{isFirst})),
		sql: func(stretch span) string {
			return windowSQL("r.post_id ID, r.meta_id", keys, fmt.Sprintf("FROM %s r WHERE %s", rows.table, rows.where()), stretch)
		},
	})
}

// sortFirst tries one window in an order that no index has, if sorting that many posts at that cost is likely to pay.
func (p *planner) sortFirst(ctx context.Context, page span, posts, cost float64, w window) ([]hit, bool, error) {
	if p.cheapest().cost < worthSampling {
		return nil, false, nil
	}
	if len(leaves[*rowTest](w.tests)) > 0 {
		if err := p.sample(ctx); err != nil {
			return nil, false, err
		}
	}
	m := model{p.estimates, 1}
	w.tests = m.arranged(w.tests)
	expected := float64(page.end()) / m.passes(w.tests) * max(posts/m.posts, 1)
	for _, test := range leaves[*rowTest](w.tests) {
		// A test of the key to sort by, as in "the first events after today", may fail all the first rows.
		if len(p.sorted) > 0 && test.key == p.sorted[0].test.key {
			expected += m.rows[test] - m.matches(test)
		}
	}
	if 2*expected > posts || cost+expected*(postLookupCost+m.probeCost(w.tests)) > 0.8*p.cheapest().cost {
		return nil, false, nil
	}
	if confirmed, err := p.confirmShare(ctx, m); !confirmed || err != nil {
		return nil, false, err
	}
	hits, err := p.look(ctx, w, span{size: int64(min(max(3*expected, 4*minWindow), maxWindow))}, page.end())
	return page.cut(hits), err == nil && int64(len(hits)) == page.end(), err
}

// confirmShare checks on the newest posts that matches are about as common as the estimates say. Those know nothing
// of which values go together, a sample has only the oldest rows, and a sort that proves useless is dear.
func (p *planner) confirmShare(ctx context.Context, m model) (bool, error) {
	if len(p.tests) == 0 {
		return true, nil
	}
	const wanted, promised = 2, 10
	return p.amongNewest(ctx, promised/m.passes(p.filter()), wanted)
}

// amongNewest reports whether that many of the newest posts include the wanted number of matches.
func (p *planner) amongNewest(ctx context.Context, posts float64, wanted int64) (bool, error) {
	newest := p.with(nil, newestFirst)
	newest.sorted, newest.withPosts = nil, false
	hits, err := newest.look(ctx, newest.indexWindow(model{p.estimates, 1}), span{size: int64(min(posts, maxWindow))}, wanted)
	return int64(len(hits)) == wanted, err
}

// windowSQL selects the keys, but for the last, which is the ID.
func windowSQL(columns string, keys []orderKey, fromWhere string, stretch span) string {
	for at, key := range keys[:len(keys)-1] {
		columns += fmt.Sprintf(", %s k%d", key.text, at)
	}
	return fmt.Sprintf("SELECT %s %s ORDER BY %s LIMIT %d, %d", columns, fromWhere, windowOrder(keys, ""), stretch.offset, stretch.size)
}

func windowOrder(keys []orderKey, prefix string) string {
	return orderBy(keys, func(at int, _ orderKey) string {
		if at == len(keys)-1 {
			return prefix + "ID"
		}
		return fmt.Sprint(prefix, "k", at)
	})
}

// look tests the window's posts in order, until the wanted number have passed.
// The tests belong to the second table of the join, so that the server sorts first and can stop early.
func (p *planner) look(ctx context.Context, w window, stretch span, wanted int64) ([]hit, error) {
	columns, join := p.earlyStop()
	return p.fetch(ctx, fmt.Sprintf("SELECT STRAIGHT_JOIN %s FROM (%s) w %s%s WHERE %s ORDER BY %s LIMIT %d",
		columns, w.sql(stretch), w.gate.join(p.site.posts), join, sqlOf(w.gate.behind(w.tests)), windowOrder(p.order.all(), "w."), wanted))
}
