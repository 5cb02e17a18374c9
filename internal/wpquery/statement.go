package wpquery

import (
	"fmt"
	"slices"
	"strings"
)

// maxMergedKinds caps the stretches of the date index that are read separately and merged.
const maxMergedKinds = 32

func sortAlias(at int) string { return fmt.Sprint("sort", at) }

func (c plan) listAlias(test *rowTest) string {
	return fmt.Sprint("list", slices.Index(c.listed, test))
}

// fromWhere joins in the order in which the server is to work: sources, lists, posts, and the rows to sort by.
func (p *planner) fromWhere(c plan, kinds condition, lastJoin string) string {
	posts := p.site.posts.String() + " p"
	from, id, where := posts, "p.ID", []string{p.indexTest(kinds).sql(), c.spell(c.tests)}
	switch {
	case c.fromSorted:
		from, id = fmt.Sprint(p.site.postmeta, " ", sortAlias(0)), sortAlias(0)+".post_id"
		where = append(where, p.sorted[0].on(sortAlias(0)))
	case len(c.sources) > 0:
		from, id = "("+strings.Join(mapped(c.sources, (*rowTest).listSQL), " UNION ")+") source", "source.ID"
	case c.scans && (p.unpaged || p.order.all()[0].column != "ID"):
		// For a page by ID the server scans by itself, and can stop early. Naming PRIMARY would fail on a view.
		from += " USE INDEX ()"
	}
	for _, test := range c.listed {
		from += fmt.Sprintf(" LEFT JOIN (%s) %[2]s ON %[2]s.ID = %[3]s", test.listSQL(), c.listAlias(test), id)
	}
	if id != "p.ID" {
		from += fmt.Sprintf(" JOIN %s ON p.ID = %s", posts, id)
	}
	for at, rows := range p.sorted {
		if at > 0 || !c.fromSorted {
			from += fmt.Sprintf(" JOIN %s %[2]s ON %[2]s.post_id = p.ID AND %[3]s", p.site.postmeta, sortAlias(at), rows.on(sortAlias(at)))
		}
	}
	return "FROM " + from + lastJoin + " WHERE " + conjunction(where...)
}

// spell is condition.sql, but for the tests that the plan answers from lists.
func (c plan) spell(test condition) string {
	switch test := test.(type) {
	case nil:
		return ""
	case *group:
		return test.join(mapped(test.members, c.spell))
	case *rowTest:
		if slices.Contains(c.listed, test) {
			return c.listAlias(test) + ".ID " + test.nullTest()
		}
	}
	return test.sql()
}

func (p *planner) planSQL(c plan, page span) string {
	sorting := orderBy(p.order.all(), func(_ int, key orderKey) string {
		if at := slices.Index(p.sorted, key.rows); at >= 0 {
			return key.value.on(sortAlias(at))
		}
		if key.column == "ID" && (c.narrowed || !p.inIndexOrder() && p.estimates.arePostsFew()) {
			return "p.ID+0" // With no index in this order, a LIMIT cannot tempt the server away from the narrow one.
		}
		return key.text
	})
	selected := p.hitColumns()
	for at := range p.sorted {
		selected = append(selected, sortAlias(at)+".meta_id")
	}
	columns, lastJoin := strings.Join(selected, ", "), ""
	statement := func(kinds condition, page span) string {
		return fmt.Sprintf("SELECT STRAIGHT_JOIN %s %s ORDER BY %s LIMIT %d, %d", columns, p.fromWhere(c, kinds, lastJoin), sorting, page.offset, page.size)
	}
	switch {
	case !c.walks() || !p.inIndexOrder() || page.end() > maxWindow || len(p.kinds) > maxMergedKinds:
		return statement(p.anyKind, page)
	case len(p.kinds) == 1:
		columns, lastJoin = p.earlyStop()
		return statement(p.anyKind, page)
	}
	// The index has each kind in order but not all together, so the first of each are merged.
	firsts := mapped(p.kinds, func(kind condition) string { return "(" + statement(kind, span{size: page.end()}) + ")" })
	return fmt.Sprintf("SELECT * FROM (%s) firsts ORDER BY %s LIMIT %d, %d",
		strings.Join(firsts, " UNION ALL "), windowOrder(p.order.all(), ""), page.offset, page.size)
}
