package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/php"
)

// The size limit is the one that the CRD puts on phpArgs.
const (
	maxArgsBytes = 256 << 10
	maxArgsDepth = 32
)

// textArgs are the args, and the keys of clauses, whose values are compared as text.
var textArgs = []string{
	"attachment", "author_name", "category_name", "key", "meta_key", "meta_value", "name", "pagename",
	"post_name__in", "post_password", "s", "tag", "tag_slug__and", "tag_slug__in", "term", "terms", "title", "value",
}

// orderedLists are the args whose order an orderby can ask for.
var orderedLists = []string{"post__in", "post_name__in", "post_parent__in"}

// TakesText says whether the arg or clause key holds text, so that its spelling matters:
// a slug 010 is not the slug 8, and the meta value "no" is not false.
func TakesText(name string, site *v1alpha1.WordPress) bool {
	named := func(own string, queryVar *string) bool {
		return queryVar == nil && own == name || queryVar != nil && *queryVar == name
	}
	return slices.Contains(textArgs, name) ||
		slices.ContainsFunc(site.Taxonomies, func(t v1alpha1.Taxonomy) bool { return named(t.Name, t.QueryVar) }) ||
		slices.ContainsFunc(site.PostTypes, func(t v1alpha1.PostType) bool { return named(t.Name, t.QueryVar) })
}

// argsFromYAML turns spec.args into PHP's array. It refuses whatever YAML's typing or the API server's
// sorting of keys may have changed, since what the author wrote is lost by now.
func argsFromYAML(raw []byte, site *v1alpha1.WordPress) (*php.Array, error) {
	if len(raw) > maxArgsBytes {
		return nil, fmt.Errorf("the args take %d bytes, and the limit is %d: split the query", len(raw), maxArgsBytes)
	}
	var args map[string]any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &args); err != nil {
		return nil, errors.New("write a map of WP_Query args; for PHP source or a query string, use phpArgs")
	}
	// Client-side apply drops nulls and server-side apply keeps them. WordPress takes a null arg for an absent one.
	maps.DeleteFunc(args, func(_ string, value any) bool { return value == nil })
	if err := checkOrderSurvives(args); err != nil {
		return nil, err
	}

	converted := &php.Array{}
	for _, name := range sortedKeys(args) {
		at := place{path: name, name: name, site: site}
		at.moot = isMoot(args, name)
		convert := at.convert
		if name == "orderby" {
			convert = at.convertOrderby
		}
		value, err := convert(args[name])
		if err != nil {
			return nil, err
		}
		converted.Set(name, value)
	}
	return converted, nil
}

// place is where a value stands in the args.
type place struct {
	path  string
	name  string // the nearest key that is not a number
	depth int
	site  *v1alpha1.WordPress
	// moot says that the value cannot change the list, whatever YAML has made of it.
	moot bool
}

// isMoot is true of a meta clause's value under NOT EXISTS, and of its compare if it has no value.
func isMoot(clause map[string]any, key string) bool {
	switch key {
	case "value", "meta_value":
		compare, _ := clause[strings.TrimSuffix(key, "value")+"compare"].(string)
		return strings.EqualFold(compare, "NOT EXISTS")
	case "compare":
		return clause["key"] != nil && clause["value"] == nil
	case "meta_compare":
		return clause["meta_value"] == nil || clause["meta_value"] == ""
	}
	return false
}

func (p place) child(key string) place {
	p.depth++
	if _, ok := integerKey(key); ok {
		p.path += "[" + key + "]"
	} else {
		p.path, p.name = p.path+"."+key, key
	}
	return p
}

func (p place) convert(value any) (php.Value, error) {
	if p.depth > maxArgsDepth {
		return nil, fmt.Errorf("the args are nested more than %d deep: flatten them", maxArgsDepth)
	}
	switch value := value.(type) {
	case []any:
		list := &php.Array{}
		for i, item := range value {
			converted, err := p.child(strconv.Itoa(i)).convert(item)
			if err != nil {
				return nil, err
			}
			list.Append(converted)
		}
		return list, nil
	case map[string]any:
		return p.convertMap(value)
	}
	if err := p.checkScalar(value); err != nil && !p.moot {
		return nil, fmt.Errorf("%q %w", p.path, err)
	}
	return value, nil
}

func (p place) convertMap(members map[string]any) (php.Value, error) {
	array := &php.Array{}
	for _, key := range sortedKeys(members) {
		at := p.child(key)
		at.moot = at.moot || isMoot(members, key)
		if members[key] == nil {
			// Without its text or its direction, the rest would mean something else.
			if !at.moot && (TakesText(at.name, p.site) || p.name == "orderby") {
				return nil, fmt.Errorf(`%q is null, which kubectl apply drops: remove it, or write its text in quotes`, at.path)
			}
			continue
		}
		converted, err := at.convert(members[key])
		if err != nil {
			return nil, err
		}
		array.Set(key, converted)
	}
	return array, nil
}

func (p place) checkScalar(value any) error {
	switch value := value.(type) {
	case bool:
		if TakesText(p.name, p.site) {
			return fmt.Errorf(`is the boolean %t, which YAML also makes of an unquoted yes, no, on or off: `+
				`put the text in quotes (PHP's true is "1", and its false is "")`, value)
		}
	case float64:
		return checkDigitsSurvive(value)
	case string:
		if value == "" && strings.Contains(p.name, "compare") {
			return errors.New(`is empty, which YAML also makes of an unquoted > or !=: put the operator in quotes, or remove the key`)
		}
	}
	return nil
}

// checkDigitsSurvive refuses a number so large that the API server has rounded it.
func checkDigitsSurvive(number float64) error {
	if math.Abs(number) >= 1<<63 {
		return errors.New("is too large a number for its digits to be kept: put it in quotes")
	}
	return nil
}

// convertOrderby merges a list of one-key maps into the ordered array that WordPress takes.
func (p place) convertOrderby(value any) (php.Value, error) {
	items, _ := value.([]any)
	if !slices.ContainsFunc(items, func(item any) bool { _, isMap := item.(map[string]any); return isMap }) {
		return p.convert(value)
	}
	merged := &php.Array{}
	for i, item := range items {
		pair, _ := item.(map[string]any)
		if len(pair) != 1 {
			return nil, fmt.Errorf("orderby[%d] must be a map with one key, as in orderby: [{menu_order: ASC}, {title: ASC}]", i)
		}
		for field, direction := range pair {
			if _, repeated := merged.Get(field); repeated {
				return nil, fmt.Errorf("orderby names %q twice: remove one", field)
			}
			if _, isText := direction.(string); !isText {
				return nil, fmt.Errorf("orderby[%d] gives %q no direction: write ASC or DESC", i, field)
			}
			merged.Set(field, direction)
		}
	}
	return merged, nil
}

// checkOrderSurvives refuses the maps whose order WordPress would heed.
func checkOrderSurvives(args map[string]any) error {
	if orderby, ok := args["orderby"].(map[string]any); ok && isUnordered(orderby) {
		var items []string
		for _, field := range sortedKeys(orderby) {
			items = append(items, fmt.Sprintf("{%s: %v}", field, orderby[field]))
		}
		return fmt.Errorf("the API server sorts the keys of orderby, so their order is lost: "+
			"write a list of one-key maps, in the order that you mean: orderby: [%s]", strings.Join(items, ", "))
	}
	fields := orderbyFields(args["orderby"])
	for _, name := range orderedLists {
		if members, ok := args[name].(map[string]any); ok && isUnordered(members) && slices.Contains(fields, name) {
			return fmt.Errorf("the API server sorts the keys of %s, so their order is lost: write a list", name)
		}
	}
	// WordPress sorts by the first meta clause, and meta_key comes before all of meta_query.
	if key, _ := args["meta_key"].(string); key != "" {
		return nil
	}
	first := firstMetaClauses(args["meta_query"], "")
	for _, field := range fields {
		byKey := slices.ContainsFunc(first, func(c metaClause) bool { return c.key == field && c.name != field })
		if len(first) > 1 && (byKey || field == "meta_value" || field == "meta_value_num") {
			return fmt.Errorf("orderby %q depends on which clause of meta_query is first, and the API server sorts "+
				"their names: order by a clause's name, or write meta_query as a list", field)
		}
	}
	return nil
}

func orderbyFields(orderby any) []string {
	switch orderby := orderby.(type) {
	case string:
		return strings.Fields(orderby)
	case map[string]any:
		return sortedKeys(orderby)
	case []any:
		var fields []string
		for _, item := range orderby {
			fields = append(fields, orderbyFields(item)...)
		}
		return fields
	}
	return nil
}

type metaClause struct{ name, key string }

// firstMetaClauses returns each clause that the author may have written first.
func firstMetaClauses(query any, name string) []metaClause {
	switch query := query.(type) {
	case []any:
		for _, item := range query {
			if first := firstMetaClauses(item, ""); len(first) > 0 {
				return first
			}
		}
	case map[string]any:
		if query["key"] != nil || query["value"] != nil {
			key, _ := query["key"].(string)
			return []metaClause{{name, key}}
		}
		var first []metaClause
		for _, member := range sortedKeys(query) {
			if _, numbered := integerKey(member); !numbered || len(first) == 0 {
				first = append(first, firstMetaClauses(query[member], member)...)
			}
		}
		return first
	}
	return nil
}

// isUnordered is true if nothing tells the order in which the members were written.
func isUnordered(members map[string]any) bool {
	for key := range members {
		if _, numbered := integerKey(key); !numbered {
			return len(members) > 1
		}
	}
	return false
}

// sortedKeys puts integer keys first and in numeric order, which undoes the API server's "10" before "9".
func sortedKeys(members map[string]any) []string {
	return slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		x, aNumbered := integerKey(a)
		y, bNumbered := integerKey(b)
		switch {
		case aNumbered && bNumbered:
			return cmp.Compare(x, y)
		case aNumbered:
			return -1
		case bNumbered:
			return 1
		}
		return cmp.Compare(a, b)
	})
}

func integerKey(key string) (int64, bool) {
	n, err := strconv.ParseInt(key, 10, 64)
	return n, err == nil && strconv.FormatInt(n, 10) == key
}
