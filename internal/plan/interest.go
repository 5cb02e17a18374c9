package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/objectcache"
	"github.com/keepwarm/keepwarm/internal/wpquery"
)

var blogTableName = regexp.MustCompile(`^(?:([1-9]\d*)_)?(posts|postmeta|terms|termmeta|term_taxonomy|term_relationships)$`)

// blogTable says which of WordPress's post and term tables the name stands for, and of which blog.
// The kind is empty for any other table.
func blogTable(name string, site *v1alpha1.WordPress) (kind string, blogID int64) {
	unprefixed, prefixed := strings.CutPrefix(strings.ToLower(name), strings.ToLower(site.TablePrefix))
	match := blogTableName.FindStringSubmatch(unprefixed)
	if !prefixed || match == nil || match[1] != "" && !site.Multisite {
		return "", 0
	}
	blogID, _ = strconv.ParseInt(cmp.Or(match[1], "1"), 10, 64)
	return match[2], blogID
}

// splitTable reads table or database.table, with or without backticks.
func splitTable(table, ownDatabase string) (schema, name string) {
	table = strings.ReplaceAll(table, "`", "")
	if schema, name, qualified := strings.Cut(table, "."); qualified {
		return schema, name
	}
	return ownDatabase, table
}

// kindOfTable is blogTable's kind, for a table of any database.
func kindOfTable(table string, site *v1alpha1.WordPress) string {
	_, name := splitTable(table, "")
	kind, _ := blogTable(name, site)
	return kind
}

// stampsOf returns the keys of the stamps that WordPress moves when it writes to the tables.
func stampsOf(tables []string, site *v1alpha1.WordPress) []string {
	var stamps []string
	for _, table := range tables {
		kind, blogID := blogTable(table, site)
		if kind == "" {
			continue
		}
		group := "terms"
		if strings.HasPrefix(kind, "post") {
			group = "posts"
		}
		stamps = append(stamps, objectcache.LayoutOf(site, blogID).Key(group, "last_changed"))
	}
	slices.Sort(stamps)
	return slices.Compact(stamps)
}

// postsStamps leaves out the terms stamp, which moves at each term's count, unless the query reads terms.
func postsStamps(site wpquery.Site, interest changes.Interest) []string {
	tables := []string{site.TablePrefix() + "posts"}
	for _, watch := range interest.Watches {
		tables = append(tables, watch.Table)
	}
	return stampsOf(tables, &site.WordPress)
}

// statementInterest trusts the declared tables to cover what views and functions hide, and else errs towards all tables.
func statementInterest(parsed database.Select, declared []string, backend *v1alpha1.CacheBackendSpec) changes.Interest {
	var interest changes.Interest
	var tables []string
	for i, table := range slices.Concat(parsed.Tables, declared) {
		table = strings.TrimPrefix(strings.ReplaceAll(table, "`", ""), backend.MySQL.Database+".")
		if !slices.Contains(tables, table) {
			tables = append(tables, table)
			interest.Watches = append(interest.Watches, changes.Watch{Table: table, MaybeView: len(declared) == 0 || i >= len(parsed.Tables)})
		}
	}
	if !parsed.TablesKnown && len(declared) == 0 {
		interest.Watches = append(interest.Watches, changes.Watch{Table: changes.AnyTable})
	}
	interest.Stamps = stampsOf(tables, &backend.WordPress)
	return interest
}
