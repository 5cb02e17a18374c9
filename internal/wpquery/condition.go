package wpquery

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/database"
)

// condition tests one post, whose row is called p in SQL. It is a *group, a *columnTest or a *rowTest.
// A nil condition is a clause that WordPress drops: it is left out of AND and OR alike.
type condition interface {
	sql() string
}

// columnTest looks only at the post's own row.
type columnTest struct {
	text    string
	columns []string
	// values, if set, are all the values of the one column that pass.
	values []string
	// within holds all the values of the one column that pass.
	within period
	// cost is the time for one post, in microseconds, beyond that of reading its row.
	cost float64
	// rare says that most posts are likely to fail, and indexed that an index of the one column finds those that pass.
	rare, indexed bool
}

func (t *columnTest) sql() string { return t.text }

var never = &columnTest{text: "FALSE"}

// compared tests the column against the right-hand side of a comparison, such as "> 5".
func compared(column, comparison string) condition {
	return &columnTest{text: "p." + column + " " + comparison, columns: []string{column}}
}

func oneOf[T int64 | string](column string, values ...T) condition {
	if len(values) == 0 {
		return never
	}
	values = unique(values)
	return &columnTest{
		text: "p." + column + " IN " + sqlList(values), columns: []string{column}, values: texts(values), indexed: slices.Contains(indexedColumns, column),
	}
}

func noneOf[T int64 | string](column string, values ...T) condition {
	if len(values) == 0 {
		return nil
	}
	// Few posts have a parent.
	hasParent := column == "post_parent" && slices.Contains(texts(values), "0")
	return &columnTest{text: "p." + column + " NOT IN " + sqlList(values), columns: []string{column}, indexed: hasParent}
}

// rowTest asks whether the post has a row, called r in SQL, in postmeta or term_relationships.
type rowTest struct {
	table  table
	post   string // the table's column with the post's ID
	absent bool
	// key picks rows through an index, and value sifts those. Either may be empty.
	key, value string
	// match lists, by column, values of which every row that passes has one.
	match map[string][]string
	// alternatives are the tests that this one is the union of.
	alternatives []*rowTest
}

func (t *rowTest) where() string { return conjunction(t.key, t.value) }

// sql is a scalar subquery, since both servers would turn EXISTS into a join and undo the planner's choice.
func (t *rowTest) sql() string { return t.probe("1", "p.ID") + " " + t.nullTest() }

// probe selects a value if the post has such a row, and else NULL.
func (t *rowTest) probe(value, post string) string {
	return fmt.Sprintf("(SELECT %s FROM %s r WHERE r.%s = %s AND %s LIMIT 1)", value, t.table, t.post, post, t.where())
}

// listSQL selects the posts that have such a row, each once.
// The +0 keeps the server from scanning the whole table in the order of posts to save itself the DISTINCT.
func (t *rowTest) listSQL() string {
	return fmt.Sprintf("SELECT DISTINCT r.%s+0 ID FROM %s r WHERE %s", t.post, t.table, t.where())
}

func (t *rowTest) nullTest() string {
	if t.absent {
		return "IS NULL"
	}
	return "IS NOT NULL"
}

// union returns the test for a row that passes either test, which costs one pass over the post's rows.
func (t *rowTest) union(other *rowTest) *rowTest {
	merged := &rowTest{table: t.table, post: t.post, absent: t.absent, match: maps.Clone(t.match)}
	merged.alternatives = slices.Concat(t.parts(), other.parts())
	keys := unique(mapped(merged.alternatives, func(part *rowTest) string { return part.key }))
	values := unique(mapped(merged.alternatives, func(part *rowTest) string { return part.value }))
	if !slices.Contains(keys, "") {
		merged.key = disjunction(keys...)
	}
	switch {
	case len(keys) == 1 && slices.Contains(values, ""):
	case len(keys) == 1, len(values) == 1 && merged.key != "":
		merged.value = disjunction(values...)
	default:
		merged.value = disjunction(unique(mapped(merged.alternatives, (*rowTest).where))...)
	}
	for column, values := range t.match {
		merged.match[column] = unique(slices.Concat(values, other.match[column]))
		if other.match[column] == nil {
			delete(merged.match, column)
		}
	}
	return merged
}

func (t *rowTest) parts() []*rowTest {
	if t.alternatives == nil {
		return []*rowTest{t}
	}
	return t.alternatives
}

// group is two or more conditions, of which all or either one must hold.
type group struct {
	either  bool
	members []condition
}

func (g *group) sql() string { return g.join(mapped(g.members, condition.sql)) }

func (g *group) join(members []string) string {
	if g.either {
		return disjunction(members...)
	}
	return conjunction(members...)
}

func allOf(members ...condition) condition { return combine(false, members) }
func anyOf(members ...condition) condition { return combine(true, members) }

func combine(either bool, members []condition) condition {
	combined := &group{either: either}
	for _, member := range members {
		if nested, ok := member.(*group); ok && nested.either == either {
			for _, inner := range nested.members {
				combined.add(inner)
			}
		} else if member != nil {
			combined.add(member)
		}
	}
	if slices.Contains(combined.members, condition(never)) {
		combined.members = slices.DeleteFunc(combined.members, func(c condition) bool { return c == never })
		if !either || len(combined.members) == 0 {
			return never
		}
	}
	switch len(combined.members) {
	case 0:
		return nil
	case 1:
		return combined.members[0]
	}
	return combined
}

// add drops a repeated test, and merges "has a or has b" and "lacks a and lacks b" into one.
func (g *group) add(member condition) {
	if test, ok := member.(*rowTest); ok {
		for at, earlier := range g.members {
			switch twin, ok := earlier.(*rowTest); {
			case !ok || twin.table != test.table || twin.absent != test.absent:
			case twin.key == test.key && twin.value == test.value:
				return
			case test.absent != g.either:
				g.members[at] = twin.union(test)
				return
			}
		}
	}
	g.members = append(g.members, member)
}

// factors returns conditions that together are c.
func factors(c condition) []condition {
	if g, ok := c.(*group); ok && !g.either {
		return g.members
	}
	if c == nil {
		return nil
	}
	return []condition{c}
}

// leaves returns the tests of one type in c, at any depth.
func leaves[T condition](c condition) (tests []T) {
	switch c := c.(type) {
	case *group:
		for _, member := range c.members {
			tests = append(tests, leaves[T](member)...)
		}
	case T:
		tests = append(tests, c)
	}
	return tests
}

func sqlOf(c condition) string {
	if c == nil {
		return "TRUE"
	}
	return c.sql()
}

// conjunction joins the tests that are not empty.
func conjunction(tests ...string) string {
	tests = slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return test == "" })
	if len(tests) == 0 {
		return "TRUE"
	}
	return strings.Join(tests, " AND ")
}

// disjunction leaves a single test as it is, even an empty one.
func disjunction(tests ...string) string {
	if len(tests) == 1 {
		return tests[0]
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

func literal[T int64 | string](value T) string {
	if n, ok := any(value).(int64); ok {
		return decimal(n)
	}
	return database.Quote(any(value).(string))
}

func literals[T int64 | string](values []T) string {
	return strings.Join(mapped(values, literal[T]), ",")
}

func sqlList[T int64 | string](values []T) string { return "(" + literals(values) + ")" }

func texts[T int64 | string](values []T) []string {
	return mapped(values, func(value T) string { return fmt.Sprint(value) })
}

var escapeLike = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// containing returns the LIKE pattern for text anywhere in a value.
func containing(text string) string { return literal("%" + escapeLike.Replace(text) + "%") }

// tree is a meta_query, tax_query or date_query: one clause, or a group of trees.
type tree[Clause any] struct {
	clause  *Clause
	either  bool
	members []*tree[Clause]
}

// clauses returns the clauses in the order in which they were written.
func (t *tree[Clause]) clauses() []*Clause {
	if t.clause != nil {
		return []*Clause{t.clause}
	}
	return slices.Concat(mapped(t.members, (*tree[Clause]).clauses)...)
}

func (t *tree[Clause]) fold(convert func(*Clause) condition) condition {
	if t.clause != nil {
		return convert(t.clause)
	}
	return combine(t.either, mapped(t.members, func(member *tree[Clause]) condition { return member.fold(convert) }))
}
