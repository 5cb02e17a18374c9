package plan

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
)

// bypasses are what may read protected posts past the masks of protected.go: views and stored functions.
// Only the server knows which names are such, and an account that may only SELECT cannot see what they read.
type bypasses struct {
	// lookup lists the names of those that the statement may use. It is empty if there can be none.
	lookup string
}

var textType = regexp.MustCompile(`CHAR|TEXT|BINARY|BLOB|JSON`)

// bypassesOf trusts the declared tables to be all that lies behind the statement, as statementInterest does.
func bypassesOf(parsed database.Select, declared []string, backend *v1alpha1.CacheBackendSpec) bypasses {
	tables, callsFunctions := parsed.Tables, !parsed.TablesKnown
	isPosts := func(table string) bool { return kindOfTable(table, &backend.WordPress) == "posts" }
	if len(declared) > 0 && !slices.ContainsFunc(declared, isPosts) {
		tables, callsFunctions = declared, false
	}
	var lookups []string
	for _, table := range tables {
		if kindOfTable(table, &backend.WordPress) != "" {
			continue
		}
		schema, name := splitTable(table, backend.MySQL.Database)
		// With anything but two equalities, MariaDB opens every table of the database.
		lookups = append(lookups, "SELECT TRUE, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'VIEW' AND "+
			"TABLE_SCHEMA = "+database.Quote(schema)+" AND TABLE_NAME = "+database.Quote(name))
	}
	if callsFunctions {
		lookups = append(lookups, "SELECT FALSE, ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = 'FUNCTION' AND ROUTINE_SCHEMA <> 'sys'")
	}
	return bypasses{strings.Join(lookups, " UNION ALL ")}
}

// refuse returns an error if the statement uses one of them, and its result could hold a post's text.
func (b bypasses) refuse(ctx context.Context, db database.Querier, statement string, columns []database.Column) error {
	if b.lookup == "" || !slices.ContainsFunc(columns, func(c database.Column) bool { return textType.MatchString(c.Type) }) {
		return nil
	}
	found, err := db.Query(ctx, b.lookup)
	if err != nil {
		return err
	}
	for _, row := range found.Rows {
		isView, name := row[0].String == "1", row[1].String
		if isView || regexp.MustCompile(`(?i)(?:^|\W)`+regexp.QuoteMeta(name)+`\W`).MatchString(statement) {
			return fmt.Errorf("%w: the JSON reader cannot hide protected posts' text inside the view or function %s: "+
				"select from the tables themselves or, if it reads no posts table, list those that it reads in sql.tables", database.ErrRejected, name)
		}
	}
	return nil
}
