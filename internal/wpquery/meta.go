package wpquery

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/php"
)

// metaClause is one clause of meta_query. Its tests lack the alias of the row, which goes in front of the column.
type metaClause struct {
	name    string
	rawKey  php.Value
	compare string
	cast    string
	typed   bool

	key, value rowExpression
	// lacks is a key that the post must have in none of its rows.
	lacks rowExpression
	// absent is compare NOT EXISTS. A dropped clause is one for which WordPress writes a join but no condition.
	absent, dropped bool
	// keys and values, if set, are all that can pass.
	keys, values []string

	join *metaJoin
}

// rowExpression is SQL about one column of a postmeta row, but for the row's alias.
type rowExpression struct{ before, after string }

func (e rowExpression) on(alias string) string {
	if e.after == "" {
		return ""
	}
	return e.before + alias + "." + e.after
}

var (
	keyOperators   = []string{"=", "!=", "LIKE", "NOT LIKE", "IN", "NOT IN", "EXISTS", "NOT EXISTS", "RLIKE", "REGEXP", "NOT REGEXP"}
	valueOperators = append([]string{">", ">=", "<", "<=", "BETWEEN", "NOT BETWEEN"}, keyOperators...)
	metaCast       = regexp.MustCompile(`^(?:BINARY|CHAR|DATE|DATETIME|SIGNED|UNSIGNED|TIME|(?:NUMERIC|DECIMAL)(?:\(\d+(?:,\s?\d+)?\))?)$`)
)

// metaQuery reads meta_query, with meta_key and its companions as a first clause.
func (a *args) metaQuery() *metaQuery {
	first := &php.Array{}
	for _, field := range []string{"key", "compare", "type", "compare_key", "type_key"} {
		if a.has("meta_" + field) {
			first.Set(field, a.get("meta_"+field))
		}
	}
	if a.given("meta_value") && len(values(a.get("meta_value"))) > 0 {
		first.Set("value", a.get("meta_value"))
	}
	root, _ := a.get("meta_query").(*php.Array)
	switch {
	case root == nil:
		root = php.List(first)
	case first.Len() > 0:
		root = php.List(first, root)
	}
	return newMetaQuery(a.metaGroup(root), a.site.postmeta)
}

func (a *args) metaGroup(array *php.Array) *tree[metaClause] {
	group := &tree[metaClause]{either: a.isOr("meta_query", item(array, "relation"))}
	for key, value := range array.All() {
		member, ok := value.(*php.Array)
		switch {
		case !ok || key == "relation":
		case item(member, "key") != nil || len(values(item(member, "value"))) > 0:
			clause := a.metaClause(member)
			clause.name, _ = key.(string)
			group.members = append(group.members, &tree[metaClause]{clause: clause})
		case item(member, "value") == nil:
			if nested := a.metaGroup(member); len(nested.members) > 0 {
				group.members = append(group.members, nested)
			}
		}
	}
	return group
}

func (a *args) isOr(arg string, relation php.Value) bool {
	return strings.EqualFold(a.text(arg, relation), "OR")
}

func (a *args) metaClause(array *php.Array) *metaClause {
	a.countClause()
	value, hasValue := array.Get("value")
	if isArray(value) && !php.ToBool(value) {
		value, hasValue = nil, false
	}
	c := &metaClause{rawKey: item(array, "key"), cast: "CHAR", typed: php.ToBool(item(array, "type"))}
	c.compare = a.metaOperator(item(array, "compare"), value, valueOperators)
	if c.typed {
		if cast := strings.ToUpper(a.text("meta_query", item(array, "type"))); cast == "NUMERIC" {
			c.cast = "SIGNED"
		} else if metaCast.MatchString(cast) {
			c.cast = cast
		}
	}
	keyOperator := a.metaOperator(item(array, "compare_key"), c.rawKey, keyOperators)

	if c.compare == "NOT EXISTS" {
		c.absent, c.dropped = true, !hasKey(array, "key")
		if keyOperator == "LIKE" {
			c.key.after = "meta_key LIKE " + containing(a.text("meta_query", c.rawKey))
		} else {
			c.setKeys(a.prepared("meta_query", c.rawKey))
		}
		return c
	}
	if hasValue {
		a.metaValue(c, value)
	}
	if hasKey(array, "key") {
		_, single := placeholderValue(c.rawKey)
		if !single && c.value == (rowExpression{}) && slices.Contains([]string{"!=", "NOT EXISTS", "NOT REGEXP"}, keyOperator) {
			c.dropped = true
			return c
		}
		a.metaKey(c, keyOperator, strings.EqualFold(boundText(item(array, "type_key")), "BINARY"))
	}
	return c
}

func (a *args) metaOperator(given, operand php.Value, known []string) string {
	if given == nil && isArray(operand) {
		return "IN"
	}
	if operator := strings.ToUpper(a.text("meta_query", given)); slices.Contains(known, operator) {
		return operator
	}
	return "="
}

func (c *metaClause) setKeys(keys ...string) {
	c.key.after, c.keys = "meta_key IN "+sqlList(keys), keys
}

func (a *args) metaKey(c *metaClause, operator string, binary bool) {
	switch operator {
	case "=", "EXISTS":
		c.setKeys(trim(a.text("meta_query", c.rawKey)))
	case "!=", "NOT EXISTS":
		c.setKeys(a.prepared("meta_query", c.rawKey))
	case "IN", "NOT IN":
		if !isArray(c.rawKey) || !php.ToBool(c.rawKey) {
			a.broken("meta_query", "with compare_key "+operator+", give an array of keys")
		}
		c.setKeys(mapped(values(c.rawKey), boundText)...)
	case "LIKE", "NOT LIKE":
		c.key.after = "meta_key LIKE " + containing(trim(a.text("meta_query", c.rawKey)))
	default:
		pattern := a.prepared("meta_query", c.rawKey)
		if operator != "NOT REGEXP" {
			pattern = trim(a.text("meta_query", c.rawKey))
		}
		c.key.after = "meta_key REGEXP " + literal(pattern)
		if binary {
			c.key = rowExpression{"CAST(", "meta_key AS BINARY) REGEXP BINARY " + literal(pattern)}
		}
	}
	if operator == "!=" || strings.HasPrefix(operator, "NOT") {
		c.lacks, c.key = c.key, rowExpression{}
	}
}

func (a *args) metaValue(c *metaClause, value php.Value) {
	operator := c.compare
	var operands []string
	var right string
	switch operator {
	case "IN", "NOT IN":
		operands = mapped(values(metaList(value)), boundText)
		right = sqlList(operands)
	case "BETWEEN", "NOT BETWEEN":
		ends := metaList(value)
		right = literal(boundText(item(ends, int64(0)))) + " AND " + literal(boundText(item(ends, int64(1))))
	case "LIKE", "NOT LIKE":
		right = containing(trim(a.text("meta_query", value)))
	default:
		if text, ok := value.(string); ok {
			value = trim(text)
		}
		operand, ok := placeholderValue(value)
		if !ok {
			return // WordPress then tests the key alone.
		}
		operands, right = []string{operand}, literal(operand)
		operator = strings.Replace(operator, "EXISTS", "=", 1)
	}
	test := fmt.Sprintf(" %s %s", operator, right)
	if c.cast != "CHAR" {
		c.value = a.castMeta(c, test)
		return
	}
	c.value.after = "meta_value" + test
	if operator == "=" || operator == "IN" {
		c.values = operands
	}
}

func (a *args) castMeta(c *metaClause, rest string) rowExpression {
	if precision, ok := strings.CutPrefix(c.cast, "NUMERIC"); ok {
		a.broken("meta_query", "write the type as DECIMAL"+precision)
	}
	return rowExpression{"CAST(", "meta_value AS " + c.cast + ")" + rest}
}

// metaList returns the value of a clause whose operator takes several.
func metaList(value php.Value) *php.Array {
	if array, ok := value.(*php.Array); ok {
		return array
	}
	return php.List(mapped(listSeparator.Split(php.ToString(value), -1), boxed)...)
}
