package wpquery

import "fmt"

// gateBelow is the share of posts up to which it pays to test their terms before reading their rows.
const gateBelow = 0.4

// gate is a test of terms that most posts of a window fail, and that they therefore meet first. The zero value is none.
type gate struct {
	test *rowTest
	// listed looks for each post in a list of all that pass, which is cheaper than its terms if there are many to try.
	listed bool
}

// gateFor picks the rarest terms that the tests require, for a window that must reach that many posts.
func (m model) gateFor(tests []condition, reach float64) (g gate) {
	for _, c := range tests {
		test, ok := c.(*rowTest)
		if !ok || test.table == m.postmeta || test.value != "" || test.absent || m.passes(test) > gateBelow {
			continue
		}
		if g.test == nil || m.rows[test] < m.rows[g.test] {
			g = gate{test: test, listed: m.rows[test]*indexRowCost < reach*termProbeCost}
		}
	}
	return g
}

// cost is the time to put a window's posts to the tests: a fixed part, and a part for each post.
func (g gate) cost(m model, tests condition) (fixed, perPost float64) {
	perPost = postLookupCost + m.probeCost(g.behind(tests))
	switch {
	case g.test == nil:
		return 0, perPost
	case g.listed:
		return m.rows[g.test] * indexRowCost, m.passes(g.test) * perPost
	}
	return 0, termProbeCost + m.passes(g.test)*perPost
}

// behind returns the tests that are left for the posts which pass.
func (g gate) behind(tests condition) condition { return without(factors(tests), g.test) }

// join leads from the window w to the row p of each post that passes.
func (g gate) join(posts table) string {
	switch {
	case g.test == nil:
		return fmt.Sprintf("JOIN %s p ON p.ID = w.ID", posts)
	case g.listed:
		return fmt.Sprintf("JOIN (%s) gate ON gate.ID = w.ID JOIN %s p ON p.ID = w.ID", g.test.listSQL(), posts)
	}
	return fmt.Sprintf("JOIN %s p ON p.ID = %s", posts, g.test.probe("r."+g.test.post, "w.ID"))
}
