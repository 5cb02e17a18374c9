package plan

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
)

const passwordColumn = "post_password"

// protectedColumns hold the text that a post's password guards.
var protectedColumns = []string{"post_content", "post_content_filtered", "post_excerpt"}

func isProtectedColumn(name string) bool {
	return slices.Contains(protectedColumns, strings.ToLower(name))
}

var (
	countOfAll    = regexp.MustCompile(`(?i)\bCOUNT\(\s*\*\s*\)`)
	mayReadSecret = regexp.MustCompile(`(?i)post_content|post_excerpt|post_password|\*|\bTABLE\b`)
	// needsRealTable matches what only a base table offers: its indexes and partitions.
	needsRealTable = regexp.MustCompile(`(?i)\bMATCH\s*\(|\b(?:USE|FORCE|IGNORE)\s+(?:INDEX|KEY)\b|\bPARTITION\s*\(`)
	leadingWith    = regexp.MustCompile(`(?i)^WITH\b(?:\s+RECURSIVE\b)?`)
)

// postsTable is one blog's table of posts.
type postsTable struct{ database, name string }

// tablesToMask returns the posts tables from which the statement could take a password or the text that it guards.
// Names of result columns cannot tell: any alias or function, such as LEFT(post_content, 200) AS teaser, hides them.
func tablesToMask(parsed database.Select, backend *v1alpha1.CacheBackendSpec) ([]postsTable, error) {
	if !mayReadSecret.MatchString(countOfAll.ReplaceAllString(parsed.Text, "")) {
		return nil, nil
	}
	var tables []postsTable
	maskable := !needsRealTable.MatchString(parsed.Text)
	for _, table := range parsed.Tables {
		if kindOfTable(table, &backend.WordPress) == "posts" {
			_, name := splitTable(table, "")
			tables = append(tables, postsTable{backend.MySQL.Database, name})
			maskable = maskable && name == table
		}
	}
	switch {
	case maskable || len(tables) == 0:
		return tables, nil
	case excludesProtected(parsed.Text, tables):
		return nil, nil
	}
	return nil, errors.New("the JSON reader cannot hide protected posts' text from a statement with MATCH, an index hint " +
		"or a database name before the posts table: add AND post_password = '' to its outermost WHERE, put any OR in parentheses, " +
		"and read that table only once and with no UNION")
}

const noPassword = `(?:[\w.]+\.)?post_password ?= ?(?:''|"")`

var (
	bracketedFilter = regexp.MustCompile(`(?i)\( ?(` + noPassword + `) ?\)`)
	outermostWhere  = regexp.MustCompile(`(?i)\bWHERE\b(.*?)(?:\b(?:GROUP BY|HAVING|ORDER BY|LIMIT)\b|$)`)
	requiredFilter  = regexp.MustCompile(`(?i)(?:^|\bAND) *` + noPassword + ` *(?:AND\b|$)`)
	alternative     = regexp.MustCompile(`(?i)\b(?:X?OR|CASE)\b|\|\|`)
	setOperation    = regexp.MustCompile(`(?i)\b(?:UNION|EXCEPT|INTERSECT)\b`)
)

// excludesProtected reports whether every post that the statement reads must have an empty password.
// The filter's mere presence proves nothing: AND binds tighter than OR, and it may be on another copy of the table.
func excludesProtected(statement string, tables []postsTable) bool {
	text := quotedOrBlank.ReplaceAllStringFunc(statement, func(token string) string {
		switch {
		case token[0] == '`':
			return strings.Trim(token, "`")
		case token[0] != '\'' && token[0] != '"':
			return " "
		case len(token) > len("''"):
			return "?"
		}
		return token
	})
	reads := regexp.MustCompile(`(?i)\b`+regexp.QuoteMeta(tables[0].name)+`\b(?:[^.]|$)`).FindAllString(text, 2)
	text = outsideParentheses(bracketedFilter.ReplaceAllString(text, " $1 "))
	where := outermostWhere.FindStringSubmatch(text)
	return len(tables) == 1 && len(reads) == 1 && !setOperation.MatchString(text) &&
		where != nil && requiredFilter.MatchString(where[1]) && !alternative.MatchString(where[1])
}

// outsideParentheses empties each pair of them.
func outsideParentheses(text string) string {
	depth := 0
	return strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth > 0:
			return -1
		}
		return r
	}, text)
}

// withMasks puts a common table expression of the same name in front of each table, in which protected
// posts have no text. The server merges it into the statement, so the table's indexes still serve.
func withMasks(ctx context.Context, db database.Querier, statement string, tables []postsTable) (string, error) {
	if len(tables) == 0 {
		return statement, nil
	}
	masks := make([]string, len(tables))
	for i, table := range tables {
		qualified := database.QuoteName(table.database) + "." + database.QuoteName(table.name)
		// Plugins add columns.
		empty, err := db.Query(ctx, "SELECT * FROM "+qualified+" LIMIT 0")
		if err != nil {
			return "", err
		}
		columns := make([]string, len(empty.Columns))
		for j, column := range empty.Columns {
			columns[j] = maskedColumn(column.Name)
		}
		masks[i] = fmt.Sprintf("%s AS (SELECT %s FROM %s)", database.QuoteName(table.name), strings.Join(columns, ", "), qualified)
	}
	if with := leadingWith.FindString(statement); with != "" {
		return with + " " + strings.Join(masks, ", ") + "," + statement[len(with):], nil
	}
	return "WITH " + strings.Join(masks, ", ") + " " + statement, nil
}

func maskedColumn(name string) string {
	quoted := database.QuoteName(name)
	switch {
	case strings.EqualFold(name, passwordColumn):
		return "IF(LENGTH(post_password) = 0, post_password, '*') AS " + quoted
	case isProtectedColumn(name):
		return "IF(LENGTH(post_password) = 0, " + quoted + ", '') AS " + quoted
	}
	return quoted
}
