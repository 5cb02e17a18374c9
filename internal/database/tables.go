package database

import (
	"maps"
	"slices"
	"strings"
)

// scope is the state of one level of parentheses.
type scope struct {
	selects    bool // it holds a query or a list of tables, so FROM is not EXTRACT's or TRIM's
	inFrom     bool
	wantsTable bool
	inWith     bool
	recursive  bool
	defining   string // the common table expression whose body is being read
}

// tableFinder collects the tables of a SELECT. It may find too many, and never too few while known is true.
type tableFinder struct {
	ts     tokens
	scopes []scope
	// ctes are the visible common table expressions, which ctesAt lists by the depth of their scope.
	ctes   map[string]bool
	ctesAt map[int][]string
	tables map[string]bool
	known  bool
}

func tablesRead(ts tokens) ([]string, bool) {
	f := tableFinder{ts: ts, scopes: []scope{{}}, ctes: map[string]bool{}, ctesAt: map[int][]string{}, tables: map[string]bool{}, known: true}
	for i := 0; i < len(ts); i++ {
		i += f.step(i)
	}
	return slices.Sorted(maps.Keys(f.tables)), f.known
}

// step reads the token at i, and returns how many more it has used.
func (f *tableFinder) step(i int) int {
	t, previous, next := f.ts[i], f.ts.at(i-1), f.ts.at(i+1)
	s := &f.scopes[len(f.scopes)-1]
	switch {
	case t.kind == hint:
	case t.is("("):
		nested := s.wantsTable
		s.wantsTable = false
		f.scopes = append(f.scopes, scope{selects: nested, inFrom: nested, wantsTable: nested})
	case t.is(")"):
		f.closeScope()
	case t.is("WITH") && !next.is("ROLLUP") && !next.is("QUERY") && !next.is("TIES"):
		*s = scope{inWith: true, recursive: next.is("RECURSIVE")}
	case t.is("SELECT"), t.is("VALUES"):
		*s = scope{selects: true}
	case t.is("TABLE"):
		*s = scope{selects: true, wantsTable: true}
	case s.inWith:
		if t.isName() && !t.is("RECURSIVE") && (previous.is("WITH") || previous.is("RECURSIVE") || previous.is(",")) {
			s.defining = t.text
			if s.recursive {
				f.define()
			}
		}
	case previous.is("FOR"): // an index hint's FOR JOIN, FOR ORDER BY or FOR GROUP BY
	case t.is("FROM") && s.selects:
		s.inFrom, s.wantsTable = true, true
	case s.inFrom && (t.is("JOIN") || t.is("STRAIGHT_JOIN") || t.is(",")):
		s.wantsTable = true
	case t.kind == word && clauseStarts[strings.ToUpper(t.text)]:
		s.inFrom, s.wantsTable = false, false
	case s.wantsTable && !t.is("LATERAL") && !t.is("JSON_TABLE"):
		s.wantsTable = false
		return f.table(i)
	case t.is("JSON_TABLE") && next.is("("):
		s.wantsTable = false
	case t.isName() && next.is("("):
		upper := strings.ToUpper(t.text)
		isAlias := s.inFrom && (previous.is("AS") || previous.is(")"))
		if previous.is(".") || !builtins[upper] && !keywords[upper] && !isAlias {
			f.known = false
		}
	}
	return 0
}

func (f *tableFinder) table(i int) int {
	t := f.ts[i]
	switch {
	case !t.isName() || f.ts.at(i+1).is("("):
		f.known = false
	case f.ts.at(i + 1).is("."):
		f.tables[t.text+"."+f.ts.at(i+2).text] = true
		return 2
	case !f.ctes[t.text] && !t.is("DUAL"):
		f.tables[t.text] = true
	}
	return 0
}

func (f *tableFinder) closeScope() {
	depth := len(f.scopes) - 1
	if depth == 0 {
		return
	}
	for _, cte := range f.ctesAt[depth] {
		delete(f.ctes, cte)
	}
	delete(f.ctesAt, depth)
	wasQuery := f.scopes[depth].selects
	f.scopes = f.scopes[:depth]
	// Until its body ends, an expression's name still means the table that it shadows.
	if wasQuery && f.scopes[depth-1].defining != "" {
		f.define()
	}
}

func (f *tableFinder) define() {
	depth := len(f.scopes) - 1
	cte := f.scopes[depth].defining
	if !f.ctes[cte] {
		f.ctes[cte] = true
		f.ctesAt[depth] = append(f.ctesAt[depth], cte)
	}
}
