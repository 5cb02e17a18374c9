package wpquery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
)

// The time for one row, in microseconds. Only the ratios matter, and those only roughly.
const (
	indexRowCost   = 0.3 // the next entry of an index
	tableRowCost   = 0.5 // the next row of posts
	tempRowCost    = 0.7 // writing a row to a temporary table, or finding it there
	postLookupCost = 2.0 // a post by its ID
	metaRowCost    = 1.5 // the next postmeta row of a key
	termProbeCost  = 2.5 // the terms of one post
	metaProbeCost  = 14  // the meta of one post, which is ten or more rows
	shortTextCost  = 0.5 // LIKE on a title
	longTextCost   = 6   // LIKE on the content
)

const (
	// The share of a value is judged from this part of its key's rows, within these bounds.
	sampleShare, minSample, maxSample = 0.003, 100, 2000
	// guessedShare is the share of posts taken to pass a test of their own row, and guessedRareShare a rare one.
	guessedShare, guessedRareShare = 0.7, 0.1
)

// indexedColumns are those of posts that lead an index of their own.
var indexedColumns = []string{"ID", "post_name", "post_parent", "post_author"}

// hasIndexedTest reports whether an index of posts can answer some part of c.
func hasIndexedTest(c condition) bool {
	return slices.ContainsFunc(leaves[*columnTest](c), func(test *columnTest) bool { return test.indexed })
}

func isRare(c condition) bool {
	test, ok := c.(*columnTest)
	return ok && test.rare
}

// estimates says how many rows the tests concern. They decide the speed of a query and never its result.
type estimates struct {
	// posts is the number of posts of the right kind and date, and table that of all.
	// stretch is the number of index entries among which they are, which is more for a test such as that of the hour.
	posts, stretch, table float64
	// ordered says that the site has added an index which has the posts in the order.
	ordered bool
	// rows is the number of rows that an index yields for a test, and shares the part of them with the right value.
	rows     map[condition]float64
	shares   map[*rowTest]float64
	postmeta table
}

// arePostsFew reports whether a walk through the table by ID is known to meet few posts of the right kind and date.
func (e *estimates) arePostsFew() bool { return e != nil && e.posts < 0.1*e.table }

// estimate asks the optimizer, which counts by looking at both ends of a range in an index.
func (p *planner) estimate(ctx context.Context) error {
	if p.estimates != nil {
		return nil
	}
	e := &estimates{rows: map[condition]float64{}, shares: map[*rowTest]float64{}, postmeta: p.site.postmeta}
	allPosts := fmt.Sprintf("SELECT 1 FROM %s p", p.site.posts)
	ofKind := allPosts + " WHERE " + p.indexTest(p.anyKind).sql()
	selects := []string{allPosts, ofKind}
	var asked []condition
	for _, test := range leaves[*columnTest](p.filter()) {
		if test.indexed && test.columns[0] == "ID" {
			e.rows[test] = float64(len(test.values))
		} else if test.indexed {
			asked, selects = append(asked, test), append(selects, conjunction(ofKind, test.text))
		}
	}
	for _, test := range p.rowTests() {
		asked, selects = append(asked, test), append(selects, fmt.Sprintf("SELECT 1 FROM %s r WHERE %s", test.table, test.where()))
	}
	asksOrder := p.order.indexable() && !p.order.byDate()
	if asksOrder {
		selects = append(selects, fmt.Sprintf("(%s WHERE %s ORDER BY %s LIMIT 1)", allPosts, p.kinds[0].sql(), orderBy(p.order.all(), keyText)))
	}
	steps, err := explain(ctx, p.site.db, strings.Join(selects, " UNION ALL "))
	if err != nil {
		return err
	}
	steps = slices.DeleteFunc(steps, func(s step) bool { return !slices.Contains([]string{"SIMPLE", "PRIMARY", "UNION"}, s["select_type"]) })
	if len(steps) != len(selects) {
		// A table is a view, or the server is unusual. Any guess gives the same result.
		steps = make([]step, len(selects))
	}
	e.table, e.stretch = steps[0].rows(), max(steps[1].rows(), 1)
	if e.posts = e.stretch; slices.ContainsFunc(p.dated, isRare) {
		e.posts = max(e.stretch*guessedRareShare, 1)
	}
	for at, test := range asked {
		e.rows[test] = steps[at+2].rows()
	}
	// An index of the column alone will not do, since it has every other kind of post in between.
	first := steps[len(steps)-1]
	e.ordered = asksOrder && !first.sorts() && first["type"] != "index"
	p.estimates = e
	return nil
}

// step is a row of EXPLAIN, by column.
type step map[string]string

func (s step) rows() float64 { return php.ToFloat(s["rows"]) }

func (s step) sorts() bool { return strings.Contains(s["Extra"], "filesort") }

func explain(ctx context.Context, db database.Querier, statement string) ([]step, error) {
	result, err := db.Query(ctx, "EXPLAIN FORMAT=TRADITIONAL "+statement)
	steps := make([]step, len(result.Rows))
	for at, row := range result.Rows {
		steps[at] = step{}
		for column, cell := range row {
			steps[at][result.Columns[column].Name] = cell.String
		}
	}
	return steps, err
}

// sample tries each test of a value on some rows, since no index knows how common a value is.
// It does nothing for a plan that is cheap anyway.
func (p *planner) sample(ctx context.Context) error {
	if p.cheapest().cost < worthSampling {
		return nil
	}
	var b batch
	for _, test := range p.rowTests() {
		if _, known := p.estimates.shares[test]; known || test.value == "" {
			continue
		}
		size := min(max(p.estimates.rows[test]*sampleShare, minSample), maxSample)
		from := fmt.Sprintf("(SELECT (%s) IS TRUE passes FROM %s r WHERE %s LIMIT %.0f) sample", test.value, test.table, conjunction(test.key), size)
		b.add("SUM(passes)", "COUNT(*)", from, func(passed, tried string) {
			// One hit may be the only one there is.
			p.estimates.shares[test] = max(php.ToFloat(passed)-1, 0) / max(php.ToFloat(tried)-1, 1)
		})
	}
	return b.run(ctx, p.site.session)
}

// model does the arithmetic on estimates.
type model struct {
	*estimates
	// unsampled is the share assumed of a value that has not been sampled.
	unsampled float64
}

// matches is the number of rows that pass a test.
func (m model) matches(test *rowTest) float64 {
	share, sampled := m.shares[test]
	switch {
	case test.value == "":
		share = 1
	case !sampled:
		share = m.unsampled
	}
	return m.rows[test] * share
}

// passes is the share of posts that pass c.
func (m model) passes(c condition) float64 {
	switch c := c.(type) {
	case *rowTest:
		share := min(m.matches(c)/m.posts, 1)
		if c.absent {
			// The rows may belong to posts of other kinds.
			return max(1-share, 0.2)
		}
		return share
	case *columnTest:
		if rows, ok := m.rows[c]; ok {
			return min(rows/m.posts, 1)
		}
		if c.rare {
			return guessedRareShare
		}
		return guessedShare
	case *group:
		undecided := 1.0
		for _, member := range c.members {
			undecided *= m.goesOn(c, member)
		}
		if c.either {
			return 1 - undecided
		}
		return undecided
	}
	return 1
}

// goesOn is the share of posts for which the member leaves its group undecided.
func (m model) goesOn(g *group, member condition) float64 {
	if g.either {
		return 1 - m.passes(member)
	}
	return m.passes(member)
}

// probeCost is the time to test one post.
func (m model) probeCost(c condition) float64 {
	switch c := c.(type) {
	case *rowTest:
		if c.table == m.postmeta {
			return metaProbeCost
		}
		if c.value != "" {
			return 3 * termProbeCost // It is a subquery of its own, for each term.
		}
		return termProbeCost
	case *columnTest:
		return c.cost
	case *group:
		cost, reach := 0.0, 1.0
		for _, member := range c.members {
			cost, reach = cost+reach*m.probeCost(member), reach*m.goesOn(c, member)
		}
		return cost
	}
	return 0
}

// scanCost is the time to list all the posts that have a row for the test.
func (m model) scanCost(test *rowTest) float64 {
	perRow := indexRowCost
	if test.table == m.postmeta || test.value != "" {
		perRow = metaRowCost
	}
	return m.rows[test]*perRow + m.matches(test)*tempRowCost
}

// arranged puts first the tests that decide most for least.
func (m model) arranged(c condition) condition {
	g, ok := c.(*group)
	if !ok {
		return c
	}
	members := mapped(g.members, m.arranged)
	price := func(member condition) float64 { return m.probeCost(member) / (1.01 - m.goesOn(g, member)) }
	slices.SortStableFunc(members, func(a, b condition) int { return cmp.Compare(price(a), price(b)) })
	return &group{either: g.either, members: members}
}
