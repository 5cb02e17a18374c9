package wpquery

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/php"
)

// metaQuery says in subqueries what WordPress says in joins. The joins still show in three ways:
// clauses that share one must hold for the same row, one NOT EXISTS makes all of them outer joins,
// and an order by a meta value uses the first row that the join happens to pair with the post.
type metaQuery struct {
	postmeta table
	root     *tree[metaClause]
	joins    []*metaJoin
	outer    bool
	// named holds the clauses under the names that orderby knows them by.
	named map[string]*metaClause
}

// metaJoin is one of WordPress's joins of postmeta.
type metaJoin struct {
	alias   string
	clauses []*metaClause
	// rows tests all the clauses at once, unless they are alternatives.
	rows *sortRows
	// choice is the outermost OR above the clauses, if there is one.
	choice *tree[metaClause]
}

// sortRows are the rows of a join that every post must have, so that a plan may sort by them.
type sortRows struct {
	test    *rowTest
	clauses []*metaClause
}

// on returns the test for a row of another name than r.
func (s *sortRows) on(alias string) string {
	var tests []string
	for _, c := range s.clauses {
		tests = append(tests, c.key.on(alias), c.value.on(alias))
	}
	return conjunction(unique(tests)...)
}

var (
	sharedUnderOr  = []string{"=", "IN", "BETWEEN", "LIKE", "REGEXP", "RLIKE", ">", ">=", "<", "<="}
	sharedUnderAnd = []string{"!=", "NOT IN", "NOT LIKE"}
)

func newMetaQuery(root *tree[metaClause], postmeta table) *metaQuery {
	m := &metaQuery{postmeta: postmeta, root: root, named: map[string]*metaClause{}}
	aliases := 0
	m.assignJoins(root, nil, &aliases)
	return m
}

func (m *metaQuery) assignJoins(group, choice *tree[metaClause], aliases *int) {
	if choice == nil && group.either && len(group.members) > 1 {
		choice = group
	}
	for at, member := range group.members {
		c := member.clause
		if c == nil {
			m.assignJoins(member, choice, aliases)
			continue
		}
		if sibling, ok := find(group.members[:at], func(t *tree[metaClause]) bool { return sharesJoin(t.clause, c, group.either) }); ok {
			c.join = sibling.clause.join
		} else {
			c.join = &metaJoin{alias: string(m.postmeta), choice: choice}
			if *aliases > 0 {
				c.join.alias = fmt.Sprint("mt", *aliases)
			}
			*aliases++
			m.joins = append(m.joins, c.join)
		}
		if c.lacks.after != "" {
			*aliases++
		}
		c.join.clauses = append(c.join.clauses, c)
		if !group.either || len(group.members) == 1 {
			c.join.rows = &sortRows{m.rowTest(c.join.clauses...), c.join.clauses}
		}
		m.outer = m.outer || c.absent
		m.name(c)
	}
}

func sharesJoin(earlier, c *metaClause, either bool) bool {
	if earlier == nil {
		return false
	}
	operators := sharedUnderOr
	if !either {
		if c.rawKey == nil || !bytes.Equal(php.Serialize(c.rawKey), php.Serialize(earlier.rawKey)) {
			return false
		}
		operators = sharedUnderAnd
	}
	return slices.Contains(operators, earlier.compare) && slices.Contains(operators, c.compare)
}

func (m *metaQuery) name(c *metaClause) {
	base := c.name
	if base == "" {
		base = c.join.alias
	}
	name := base
	for n := 1; m.named[name] != nil; n++ {
		name = fmt.Sprint(base, "-", n)
	}
	m.named[name] = c
}

// rowTest asks for one row that passes all the clauses.
func (m *metaQuery) rowTest(clauses ...*metaClause) *rowTest {
	test := &rowTest{table: m.postmeta, post: "post_id", absent: clauses[0].absent, match: map[string][]string{}}
	var keys, values []string
	for _, c := range clauses {
		if key := c.key.on("r"); key != "" {
			keys = append(keys, key)
			if c.keys != nil {
				test.match["meta_key"] = c.keys
			}
		}
		if value := c.value.on("r"); value != "" {
			values = append(values, value)
		}
		if c.values != nil {
			test.match["meta_value"] = c.values
		}
	}
	test.key, test.value = strings.Join(unique(keys), " AND "), strings.Join(values, " AND ")
	return test
}

func (m *metaQuery) condition() condition {
	var hasAny condition
	if !m.outer && slices.ContainsFunc(m.root.clauses(), func(c *metaClause) bool { return c.dropped }) {
		hasAny = m.rowTest(&metaClause{})
	}
	return allOf(hasAny, m.root.fold(m.test))
}

func (m *metaQuery) test(c *metaClause) condition {
	if c.dropped {
		return nil
	}
	rows := m.rowTest(c)
	if c.join.rows != nil {
		rows = c.join.rows.test
	}
	if m.outer && rows.key == "" && rows.value == "" {
		return m.lacking(c)
	}
	return allOf(m.lacking(c), rows)
}

func (m *metaQuery) lacking(c *metaClause) condition {
	if c.lacks.after == "" {
		return nil
	}
	test := m.rowTest(&metaClause{key: c.lacks, keys: c.keys})
	test.absent = true
	return test
}

// orderKey sorts by an expression on the row that WordPress's join for the clause finds first.
func (m *metaQuery) orderKey(c *metaClause, value rowExpression) orderKey {
	join := c.join
	if rows := join.rows; join.choice == nil && rows.test.key != "" {
		if rows.test.absent {
			return orderKey{text: "NULL"}
		}
		text := fmt.Sprintf("(SELECT %s FROM %s r WHERE r.post_id = p.ID AND %s ORDER BY r.meta_id LIMIT 1)", value.on("r"), m.postmeta, rows.on("r"))
		return orderKey{text: text, cost: metaProbeCost, rows: rows, value: value}
	}
	return m.firstThatFits(join, value)
}

// firstThatFits is for a join under an OR. Its row is the first with which the OR holds, given the first rows of the joins before it.
func (m *metaQuery) firstThatFits(join *metaJoin, value rowExpression) orderKey {
	scope := join.choice
	if scope == nil {
		scope = &tree[metaClause]{members: mapped(join.clauses, func(c *metaClause) *tree[metaClause] { return &tree[metaClause]{clause: c} })}
	}
	var bound []*metaJoin
	for _, earlier := range m.joins[:slices.Index(m.joins, join)] {
		if join.choice != nil && earlier.choice == join.choice {
			bound = append(bound, earlier)
		}
	}
	bound = append(bound, join)
	alias := func(j *metaJoin) string { return fmt.Sprint("j", slices.Index(bound, j)) }
	pairing := func(j *metaJoin, post string) string {
		on := alias(j) + ".post_id = " + post
		if first := j.clauses[0]; first.absent {
			return conjunction(on, first.key.on(alias(j)))
		}
		return on
	}
	from := fmt.Sprint(m.postmeta, " ", alias(join)) + strings.Join(mapped(bound[:len(bound)-1], func(earlier *metaJoin) string {
		return fmt.Sprintf(" LEFT JOIN %s %s ON %s", m.postmeta, alias(earlier), pairing(earlier, alias(join)+".post_id"))
	}), "")
	holds := scope.fold(func(c *metaClause) condition {
		switch row := alias(c.join); {
		case c.dropped || !slices.Contains(bound, c.join):
			return m.test(c)
		case c.absent:
			return &columnTest{text: row + ".post_id IS NULL"}
		default:
			fits := &columnTest{text: conjunction(c.key.on(row), c.value.on(row))}
			if join.choice == nil {
				return fits // The filter has seen to what the post must lack.
			}
			return allOf(m.lacking(c), fits)
		}
	})
	text := fmt.Sprintf("(SELECT %s FROM %s WHERE %s AND %s ORDER BY %s LIMIT 1)", value.on(alias(join)), from,
		pairing(join, "p.ID"), sqlOf(holds), strings.Join(mapped(bound, func(j *metaJoin) string { return alias(j) + ".meta_id" }), ", "))
	return orderKey{text: text, cost: metaProbeCost * float64(len(scope.clauses())), anyMeta: true}
}
