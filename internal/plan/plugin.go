package plan

// This file is the operator's half of the contract with the must-use plugin, whose half is
// wordpress/keepwarm/Keys.php and Entry.php. Sites upgrade the two apart, so no key may ever change.

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/objectcache"
	"github.com/keepwarm/keepwarm/internal/php"
)

// pluginValueVersion changes only if a field changes its meaning. The plugin passes over a version that it does not know.
const pluginValueVersion = int64(1)

// argsKey is the key under which keepwarm_query() looks for $query->posts.
func argsKey(args php.Value) string { return "keepwarm_" + argsHash(args) }

func pluginQueryKey(args php.Value) (group, key string) {
	return objectcache.PluginGroup, "args_" + argsHash(args)
}

func pluginStatementKey(statement string) (group, key string) {
	return objectcache.PluginGroup, "sql_" + shortDigest([]byte(normalStatement(statement)))
}

func pluginValue(ids []int64, found int64) php.Value {
	list, value := &php.Array{}, &php.Array{}
	for _, id := range ids {
		list.Append(id)
	}
	value.Set("v", pluginValueVersion)
	value.Set("ids", list)
	value.Set("found", found)
	return value
}

func shortDigest(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:16])
}

// argsHash is alike for args that differ only in what WordPress ignores: the order of names,
// gaps in a list's keys, null args, and whether numbers are typed as strings.
func argsHash(args php.Value) string {
	stated, ok := args.(*php.Array)
	if !ok {
		stated = php.ParseQueryString(php.ToString(args))
	}
	given := &php.Array{}
	for name, value := range stated.All() {
		if value != nil {
			given.Set(name, value)
		}
	}
	return shortDigest(php.Serialize(php.List(canonical(given, ""), canonical(sortingClause(given), "/meta_query/0"))))
}

// orderedPath matches the arrays whose named members WordPress reads in order.
var orderedPath = regexp.MustCompile(`(?s)^/(?:orderby|meta_value|post__in|post_name__in|post_parent__in|meta_query/.+/value|` +
	`date_query/(?:.+/)?(?:year|month|monthnum|week|w|dayofyear|day|dayofweek|dayofweek_iso|hour|minute|second))$`)

func canonical(value php.Value, path string) php.Value {
	switch value := value.(type) {
	case int64, float64:
		return php.ToString(value)
	case *php.Array:
		result := &php.Array{}
		ordered := orderedPath.MatchString(path)
		var names []string
		for key, member := range value.All() {
			switch name, named := key.(string); {
			case named && !ordered:
				names = append(names, name)
			case named || path == "/orderby":
				result.Set(key, canonical(member, path+"/"+php.ToString(key)))
			default:
				result.Append(canonical(member, path+"/0"))
			}
		}
		slices.Sort(names)
		for _, name := range names {
			result.Set(name, canonical(php.Element(value, name), path+"/"+name))
		}
		return result
	}
	return value
}

// sortingClause returns the first meta clause if WordPress may sort by it for being first, and else nil.
func sortingClause(args *php.Array) php.Value {
	name, clause := leadingClause(php.Element(args, "meta_query"))
	if clause == nil || php.ToBool(php.Element(args, "meta_key")) {
		return nil
	}
	orderby := php.Element(args, "orderby")
	fields := strings.FieldsFunc(php.ToString(orderby), func(r rune) bool { return r == ' ' || r == '+' })
	key, _ := php.Element(clause, "key").(string)
	for _, field := range []string{"meta_value", "meta_value_num", key} {
		if (field != key || field != name) && (slices.Contains(fields, field) || php.Element(orderby, field) != nil) {
			return clause
		}
	}
	return nil
}

func leadingClause(query php.Value) (name, clause php.Value) {
	members, ok := query.(*php.Array)
	if !ok {
		return nil, nil
	}
	for name, member := range members.All() {
		if php.Element(member, "key") != nil || php.Element(member, "value") != nil {
			return name, member
		}
		if name, clause := leadingClause(member); clause != nil {
			return name, clause
		}
	}
	return nil, nil
}

// quotedOrBlank matches a quoted string or name, or a run of white space and plain comments.
var quotedOrBlank = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`|" +
	`(?:[ \t\r\n]|/\*(?:[^!M].*?)??\*/|(?:--[ \t]|#)[^\n]*)+`)

// normalStatement makes one space of each blank outside quotes.
func normalStatement(statement string) string {
	return strings.Trim(quotedOrBlank.ReplaceAllStringFunc(statement, func(token string) string {
		if strings.ContainsAny(token[:1], "'\"`") {
			return token
		}
		return " "
	}), " ")
}

// listHead matches what WP_Query selects, unless a posts_fields filter has added columns.
var listHead = regexp.MustCompile(`^SELECT (SQL_CALC_FOUND_ROWS )?(DISTINCT )?(\w+)\.(?:\*|ID|ID, \w+\.post_parent) FROM `)

// pluginStatement answers sql for the WPQuery reader: the statement that WP_Query built, filters and all.
type pluginStatement struct {
	*statementSource
	counts bool
}

func compilePluginStatement(stated *statementSource) (source, error) {
	text := normalStatement(stated.text)
	head := listHead.FindStringSubmatch(text)
	if head == nil {
		return nil, errors.New("the WPQuery reader needs the statement that WP_Query built, which selects wp_posts.*, wp_posts.ID " +
			"or wp_posts.ID, wp_posts.post_parent and no other column: copy it from the plugin's discovery")
	}
	list := *stated
	// Only the IDs are stored, but a HAVING or a UNION may need the other columns.
	if upper := strings.ToUpper(text); !strings.Contains(upper, "HAVING") && !strings.Contains(upper, "UNION") {
		list.text = "SELECT " + head[1] + head[2] + head[3] + ".ID FROM " + text[len(head[0]):]
	}
	return &pluginStatement{statementSource: &list, counts: head[1] != ""}, nil
}

func (s *pluginStatement) read(ctx context.Context, db database.Querier) (answer, error) {
	got := answer{sql: []string{s.text}, interest: s.interest, volatile: s.volatile}
	list, err := db.Query(ctx, s.text)
	if err != nil {
		return got, err
	}
	ids := make([]int64, len(list.Rows))
	for i, row := range list.Rows {
		ids[i] = php.ToInt(row[0].String)
	}
	var found int64
	// A plugin's SQL cannot safely be rewritten into a count, so this counts as WordPress does.
	if s.counts && len(ids) > 0 {
		const foundRows = "SELECT FOUND_ROWS()"
		got.sql = append(got.sql, foundRows)
		count, err := db.Query(ctx, foundRows)
		if err != nil {
			return got, err
		}
		found = php.ToInt(count.Rows[0][0].String)
	}
	got.value, got.rows = pluginValue(ids, found), len(ids)
	return got, nil
}
