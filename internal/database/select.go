package database

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Select is a user's statement that has passed the guard.
type Select struct {
	// Text is the statement with its parameters bound.
	Text string
	// Tables are the tables that it names, sorted, as table or database.table. Any of them may be a view.
	Tables []string
	// TablesKnown is false if it may read others too, as through a stored function.
	TablesKnown bool
}

const (
	touchesLocks = "named locks are how keepwarm caps its queries"
	usesSession  = "connections are shared, so a query may neither leave state on one nor read what another left"
)

var refusedFunctions = map[string]string{
	"LOAD_FILE":                     "a query may not read the server's files",
	"GET_LOCK":                      touchesLocks,
	"RELEASE_LOCK":                  touchesLocks,
	"RELEASE_ALL_LOCKS":             touchesLocks,
	"SERVICE_GET_READ_LOCKS":        usesSession,
	"SERVICE_GET_WRITE_LOCKS":       usesSession,
	"VERSION_TOKENS_LOCK_SHARED":    usesSession,
	"VERSION_TOKENS_LOCK_EXCLUSIVE": usesSession,
	"LAST_INSERT_ID":                usesSession,
	"ROW_COUNT":                     usesSession,
	"FOUND_ROWS":                    usesSession + "; use COUNT(*)",
	"NEXTVAL":                       usesSession,
	"SETVAL":                        usesSession,
}

var (
	limitLiftingHint = regexp.MustCompile(`(?i)MAX_EXECUTION_TIME|MAX_STATEMENT_TIME|SET_VAR|RESOURCE_GROUP`)
	jsonNumber       = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d+)?$`)
)

// ParseSelect checks that query is one plain SELECT, and binds params to its ? marks. A parameter is nil,
// a bool, a string, an int, an int64, a float64 or a json.Number. Errors are ErrRejected.
func ParseSelect(query string, params []any) (Select, error) {
	query = strings.TrimPrefix(query, "\ufeff")
	if strings.Contains(query, "\x00") {
		return Select{}, rejected(`the statement holds a NUL byte: write it as \0 inside a string`)
	}
	ts, err := tokenize(query)
	if err != nil {
		return Select{}, err
	}
	for ts.at(len(ts) - 1).is(";") {
		ts = ts[:len(ts)-1]
	}
	for i, t := range ts {
		if why := objection(ts, i); why != "" {
			return Select{}, rejected("line %d: %s", lineOf(query, t.start), why)
		}
	}
	first := 0
	for ts.at(first).is("(") {
		first++
	}
	if !ts.at(first).is("SELECT") && !ts.at(first).is("WITH") {
		return Select{}, rejected("the statement must begin with SELECT or WITH")
	}
	text, err := bind(query, ts, params)
	if err != nil {
		return Select{}, err
	}
	tables, known := tablesRead(ts)
	return Select{Text: text, Tables: tables, TablesKnown: known}, nil
}

// objection says why the token at i is not allowed, or returns "".
func objection(ts tokens, i int) string {
	t, next := ts[i], ts.at(i+1)
	switch {
	case t.kind == executable:
		return "the server would run this /*! comment: remove it, or write its content plainly"
	case t.kind == hint && limitLiftingHint.MatchString(t.text):
		return "the hint " + strings.ToUpper(limitLiftingHint.FindString(t.text)) + " could lift the limits on the query: remove it, and set spec.timeout"
	// A latin1 connection takes this byte for a space, and would find a keyword after it.
	case t.isName() && !t.isQuoted() && strings.Contains(t.text, "\xa0"):
		return strconv.Quote(t.text) + " holds a no-break space, or a letter that can be read as one: use a plain space, or put the name in backticks"
	case t.is(";"):
		return "only one statement is allowed: make a CachedQuery for each"
	case t.is(`\`):
		return "a backslash outside a string is not allowed"
	case t.kind == word && t.text[0] == '$' && !ts.at(i-1).is("@"):
		return "this looks like a PHP variable: write the table's name out, or use ? and params for a value"
	case t.is("{") && !strings.HasPrefix(next.text, "$"):
		return "an ODBC escape such as { OJ ... } is not allowed: write it in plain SQL, without the braces"
	case t.is("%") && next.start == t.end && (next.is("s") || next.is("d") || next.is("f")) && ts.at(i-1).kind != name && !isOperand(ts.at(i-1)):
		return "%" + next.text + " is a placeholder of $wpdb->prepare(): write ? instead"
	case t.is("INTO"):
		return "INTO is not allowed: only a SELECT that returns its rows can be cached"
	case t.is("FOR") && (next.is("UPDATE") || next.is("SHARE")), t.is("LOCK") && next.is("IN"):
		return "a locking clause would hold up the site's writes: remove it"
	case t.is("UPDATE"), t.is("DELETE"), t.is("PROCEDURE"), (t.is("INSERT") || t.is("REPLACE")) && !next.is("("):
		return strings.ToUpper(t.text) + " is not allowed: only a plain SELECT can be cached"
	case t.is("ROWS") && next.is("EXAMINED"):
		return "ROWS EXAMINED can cut the result short: remove it, and set spec.timeout"
	case t.is(":") && next.is("="):
		return "assigning a variable is not allowed: " + usesSession + "; use a window function such as ROW_NUMBER()"
	case t.isName() && next.is("("):
		if function := strings.ToUpper(t.text); refusedFunctions[function] != "" {
			return function + "() is not allowed: " + refusedFunctions[function]
		}
	}
	return ""
}

// isOperand tells whether a % after t can be a remainder.
func isOperand(t token) bool {
	return t.kind == literal || t.is(")") || t.is("?") || t.kind == word && !keywords[strings.ToUpper(t.text)]
}

func bind(query string, ts tokens, params []any) (string, error) {
	var marks tokens
	for _, t := range ts {
		if t.is("?") {
			marks = append(marks, t)
		}
	}
	if len(marks) != len(params) {
		return "", rejected("the statement has %d ? marks outside quotes, but there are %d params", len(marks), len(params))
	}
	var text strings.Builder
	at := ts[0].start
	for i, mark := range marks {
		value, ok := literalOf(params[i])
		if !ok {
			return "", rejected("params[%d] must be a string, a number, a boolean or null; for a list, write one ? for each item", i)
		}
		text.WriteString(query[at:mark.start])
		at = mark.end
		// Spaces keep a value from fusing with its neighbours, as in LIMIT? or ?e3.
		if fuses(query[mark.start-1]) {
			value = " " + value
		}
		if at < ts[len(ts)-1].end && (fuses(query[at]) || query[at] == '?') {
			value += " "
		}
		text.WriteString(value)
	}
	text.WriteString(query[at:ts[len(ts)-1].end])
	return text.String(), nil
}

func fuses(b byte) bool {
	return isWordByte(b) || b == '\'' || b == '.' || b == '@'
}

func literalOf(param any) (string, bool) {
	switch value := param.(type) {
	case nil:
		return "NULL", true
	case bool:
		if value {
			return "1", true
		}
		return "0", true
	case string:
		return Quote(value), true
	case int, int64:
		return fmt.Sprint(value), true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), !math.IsNaN(value) && !math.IsInf(value, 0)
	case json.Number:
		return string(value), jsonNumber.MatchString(string(value))
	}
	return "", false
}
