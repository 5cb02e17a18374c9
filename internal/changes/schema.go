package changes

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
)

// tableInfo is what the log does not say about a table.
type tableInfo struct {
	layout layout
	// long marks the TEXT and BLOB columns.
	long map[string]bool
	view bool
	// parents are the tables whose changes cascade into this one, of which the log shows nothing.
	parents []tableName
	readAt  time.Time
}

// schemaAge is shorter than the last look, so that a layout read too early after DDL does no lasting harm.
const schemaAge = 50 * time.Second

// schema caches tableInfo until DDL. It may be newer than the rows that it is applied to. That does
// no harm, since the DDL in between then follows in the log and marks all who watch the table.
type schema struct {
	read     readFunc
	tables   map[tableName]tableInfo
	failedAt time.Time
}

var cascade = regexp.MustCompile("REFERENCES (?:`([^`]+)`\\.)?`([^`]+)` .*ON (?:DELETE|UPDATE) (?:CASCADE|SET)")

// describe reports false if the server cannot be asked just now.
func (s *schema) describe(ctx context.Context, name tableName) (tableInfo, bool) {
	if info, ok := s.tables[name]; ok && time.Since(info.readAt) < schemaAge {
		return info, true
	}
	if time.Since(s.failedAt) < time.Second {
		return tableInfo{}, false
	}
	var info tableInfo
	err := s.read(ctx, func(ctx context.Context, q database.Querier) (err error) {
		info, err = readTableInfo(ctx, q, name)
		return err
	})
	if err != nil {
		s.failedAt = time.Now()
		return tableInfo{}, false
	}
	info.readAt = time.Now()
	s.tables[name] = info
	return info, true
}

func readTableInfo(ctx context.Context, q database.Querier, name tableName) (tableInfo, error) {
	where := " WHERE TABLE_SCHEMA = " + database.Quote(name.database) + " AND TABLE_NAME = " + database.Quote(name.table)
	kind, err := firstRow(ctx, q, "SELECT TABLE_TYPE FROM information_schema.TABLES"+where)
	if err != nil || kind[0] == "" || kind[0] == "VIEW" {
		return tableInfo{view: err == nil && kind[0] == "VIEW"}, err
	}
	columns, err := q.Query(ctx, "SELECT LOWER(COLUMN_NAME), DATA_TYPE LIKE '%text' OR DATA_TYPE LIKE '%blob' "+
		"FROM information_schema.COLUMNS"+where+" ORDER BY ORDINAL_POSITION")
	if err != nil {
		return tableInfo{}, err
	}
	info := tableInfo{layout: layout{}, long: map[string]bool{}}
	for i, cells := range columns.Rows {
		info.layout[cells[0].String], info.long[cells[0].String] = i, cells[len(cells)-1].String == "1"
	}
	definition, err := firstRow(ctx, q, "SHOW CREATE TABLE "+database.QuoteName(name.database)+"."+database.QuoteName(name.table))
	if errors.Is(err, database.ErrRejected) { // the account may read only some columns
		return info, nil
	} else if err != nil {
		return tableInfo{}, err
	}
	for _, match := range cascade.FindAllStringSubmatch(definition[len(definition)-1], -1) {
		parent := tableName{match[1], match[2]}
		if parent.database == "" {
			parent.database = name.database
		}
		info.parents = append(info.parents, parent)
	}
	return info, nil
}

// ancestors adds the folded names of all tables whose changes can cascade into the named one.
func (s *schema) ancestors(ctx context.Context, name tableName, found map[tableName]bool) bool {
	info, ok := s.describe(ctx, name)
	for _, parent := range info.parents {
		if !found[parent.folded()] {
			found[parent.folded()] = true
			ok = s.ancestors(ctx, parent, found) && ok
		}
	}
	return ok
}

// forget drops what a change may have made wrong.
func (s *schema) forget(change broadChange) {
	maps.DeleteFunc(s.tables, func(name tableName, info tableInfo) bool {
		return change.affects(name.folded()) || len(info.parents) > 0 // a parent may have been renamed
	})
}

// namedChange is a row change with its columns' names.
type namedChange struct {
	*rowChange
	// images are the row before and after, as far as it existed.
	images []row
}

func (s *schema) name(ctx context.Context, change *rowChange) namedChange {
	info, _ := s.describe(ctx, change.table) // without it, all is unknown
	named := namedChange{rowChange: change}
	for _, cells := range [][]cell{change.before, change.after} {
		if cells != nil && len(cells) == len(info.layout) {
			named.images = append(named.images, row{info.layout, cells})
		}
	}
	if named.images == nil {
		named.images = []row{{}}
	}
	return named
}

// mayUpdate tells whether the change counts for one who watches some columns, or all if there are none.
func (c namedChange) mayUpdate(columns []string) bool {
	if c.updated == nil || len(columns) == 0 {
		return true
	}
	for _, column := range columns {
		if i, ok := c.images[0].layout[column]; !ok || c.updated[i] {
			return true
		}
	}
	return false
}
