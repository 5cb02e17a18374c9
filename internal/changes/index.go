package changes

import (
	"fmt"
	"slices"
	"strings"
)

// entry is a followed Interest, compiled.
type entry struct {
	id      string
	watches []*watch
	held    []int64 // sorted
	facts   []*fact
}

func (e *entry) holds(post int64) bool {
	_, found := slices.BinarySearch(e.held, post)
	return found
}

// watch is a Watch, shared by all the entries that have it.
type watch struct {
	key      string
	table    *watchedTable
	columns  []string
	where    conditions
	post     string
	heldOnly bool
	entries  map[*entry]bool
}

// watchedTable finds the watches that a row can match without trying them all.
type watchedTable struct {
	name      tableName
	maybeView bool
	all       map[*watch]bool
	// byValue files each watch under the values of its first condition, and unconditional the rest.
	byValue       map[string]map[cell]map[*watch]bool
	unconditional map[*watch]bool
}

type tableKey struct {
	name      tableName // folded
	maybeView bool
}

// index holds the followed entries.
type index struct {
	database string
	entries  map[string]*entry
	watches  map[string]*watch
	facts    map[string]*fact
	tables   map[tableKey]*watchedTable
	// held counts the entries that hold each post.
	held map[int64]int32
	// tablesChanged is set when a table comes or goes.
	tablesChanged bool
}

func newIndex(databaseName string) *index {
	return &index{
		database: databaseName,
		entries:  map[string]*entry{},
		watches:  map[string]*watch{},
		facts:    map[string]*fact{},
		tables:   map[tableKey]*watchedTable{},
		held:     map[int64]int32{},
	}
}

// put adds or replaces an entry.
func (x *index) put(id string, interest *Interest) *entry {
	e := &entry{id: id, held: slices.Sorted(slices.Values(interest.Held)), facts: x.factsOf(interest)}
	for _, post := range e.held {
		x.held[post]++
	}
	for _, spec := range interest.Watches {
		if w := x.watch(spec); !w.entries[e] {
			w.entries[e] = true
			e.watches = append(e.watches, w)
		}
	}
	x.remove(id) // only now, so that the watches that it keeps are not filed again
	x.entries[id] = e
	return e
}

func (x *index) remove(id string) {
	e := x.entries[id]
	if e == nil {
		return
	}
	delete(x.entries, id)
	for _, post := range e.held {
		if x.held[post]--; x.held[post] == 0 {
			delete(x.held, post)
		}
	}
	for _, f := range e.facts {
		if f.users--; f.users == 0 {
			delete(x.facts, f.key)
		}
	}
	for _, w := range e.watches {
		if delete(w.entries, e); len(w.entries) > 0 {
			continue
		}
		delete(x.watches, w.key)
		if w.table.unfile(w); len(w.table.all) == 0 {
			delete(x.tables, tableKey{w.table.name.folded(), w.table.maybeView})
			x.tablesChanged = true
		}
	}
}

func (x *index) watch(spec Watch) *watch {
	key := fmt.Sprintf("%q %t %q %q %q %t", spec.Table, spec.MaybeView, spec.Columns, spec.Where, spec.Post, spec.HeldOnly)
	if w := x.watches[key]; w != nil {
		return w
	}
	w := &watch{
		key:      key,
		table:    x.table(qualify(spec.Table, x.database), spec.MaybeView),
		where:    compileWhere(spec.Where),
		post:     strings.ToLower(spec.Post),
		heldOnly: spec.HeldOnly,
		entries:  map[*entry]bool{},
	}
	for _, column := range spec.Columns {
		w.columns = append(w.columns, strings.ToLower(column))
	}
	w.table.file(w)
	x.watches[key] = w
	return w
}

func (x *index) table(name tableName, maybeView bool) *watchedTable {
	key := tableKey{name.folded(), maybeView}
	if x.tables[key] == nil {
		x.tablesChanged = true
		x.tables[key] = &watchedTable{
			name:          name,
			maybeView:     maybeView,
			all:           map[*watch]bool{},
			byValue:       map[string]map[cell]map[*watch]bool{},
			unconditional: map[*watch]bool{},
		}
	}
	return x.tables[key]
}

func (t *watchedTable) file(w *watch) {
	t.all[w] = true
	if len(w.where) == 0 {
		t.unconditional[w] = true
		return
	}
	first := w.where[0]
	if t.byValue[first.column] == nil {
		t.byValue[first.column] = map[cell]map[*watch]bool{}
	}
	files := t.byValue[first.column]
	for _, value := range first.values {
		if files[value] == nil {
			files[value] = map[*watch]bool{}
		}
		files[value][w] = true
	}
}

func (t *watchedTable) unfile(w *watch) {
	delete(t.all, w)
	delete(t.unconditional, w)
	if len(w.where) == 0 {
		return
	}
	files := t.byValue[w.where[0].column]
	for _, value := range w.where[0].values {
		if delete(files[value], w); len(files[value]) == 0 {
			delete(files, value)
		}
	}
}

// eachCandidate calls try with every watch whose conditions the row may meet, and some others.
func (t *watchedTable) eachCandidate(r row, try func(*watch)) {
	for column, files := range t.byValue {
		value := r.get(column)
		if !value.comparable() {
			for w := range t.all {
				try(w)
			}
			return
		}
		for w := range files[value] {
			try(w)
		}
	}
	for w := range t.unconditional {
		try(w)
	}
}
