package wpquery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
)

// shape is the arg fields.
type shape int

const (
	wholePosts shape = iota
	idsOnly
	idsAndParents
)

// output holds the args that act once the IDs are found.
type output struct {
	shape                     shape
	stickies, counts, filters bool
	// unstuck is post__not_in, the only filter that also applies to sticky posts.
	unstuck []string
}

func (a *args) output() output {
	o := output{
		stickies: !a.has("ignore_sticky_posts"), counts: !a.has("no_found_rows"), filters: !a.has("suppress_filters"),
		unstuck: mapped(a.list("post__not_in"), php.ToString),
	}
	if a.get("ignore_sticky_posts") == nil {
		o.stickies = !a.has("caller_get_posts")
	}
	switch a.get("fields") {
	case "ids", true:
		o.shape = idsOnly
	case "id=>parent":
		o.shape = idsAndParents
	}
	o.stickies = o.stickies && o.shape == wholePosts
	return o
}

// postProperties are those that WP_Post declares, in its order. Columns that a plugin has added follow them.
var postProperties = strings.Fields(`ID post_author post_date post_date_gmt post_content post_title post_excerpt post_status
	comment_status ping_status post_password post_name to_ping pinged post_modified post_modified_gmt post_content_filtered
	post_parent guid menu_order post_type post_mime_type comment_count filter`)

var propertyAt = func() map[string]int {
	positions := map[string]int{}
	for at, name := range postProperties {
		positions[name] = at
	}
	return positions
}()

// post is a WP_Post.
type post struct{ *php.Object }

func (p post) id() int64                 { return php.ToInt(p.Properties[0].Value) }
func (p post) text(name string) string   { return php.ToString(p.Properties[propertyAt[name]].Value) }
func (p post) set(name string, v string) { p.Properties[propertyAt[name]].Value = v }

// posts returns $query->posts and their IDs.
func (r *run) posts(ctx context.Context, found []hit) (php.Value, []int64, error) {
	ids := idsOf(found)
	switch r.output.shape {
	case idsOnly:
		return php.List(mapped(ids, boxed)...), ids, nil
	case idsAndParents:
		return php.List(mapped(found, idAndParent)...), ids, nil
	case wholePosts:
	}
	stickies := r.stickies()
	err := r.site.load(ctx, slices.Concat(ids, stickies.missingFrom(ids)))
	if err != nil {
		return nil, nil, err
	}
	posts := mapped(ids, func(id int64) post { return r.site.loaded[id] })
	if slices.Contains(posts, post{}) {
		return nil, nil, errors.New("a post was deleted between two statements, as the posts table's engine has no snapshots: convert it to InnoDB")
	}
	if r.checksStatus && len(posts) > 0 {
		visible, err := r.visible(ctx, posts[0])
		if err != nil {
			return nil, nil, err
		}
		if !visible {
			posts = nil
		}
	}
	if posts, err = r.putStickiesFirst(stickies, posts); err != nil {
		return nil, nil, err
	}
	if len(posts) > 0 {
		r.closeIfOld(posts[0])
	}
	return php.List(mapped(posts, func(p post) php.Value { return p.Object })...), mapped(posts, post.id), nil
}

// byID reads the columns of the posts, in no order.
func (l *lookups) byID(ctx context.Context, columns string, ids []int64, read func(database.Result)) error {
	// A longer list would exceed the memory that MySQL allows its range optimizer, and be answered by a table scan.
	const most = 10_000
	for chunk := range slices.Chunk(ids, most) {
		result, err := l.query(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE ID IN %s", columns, l.posts, sqlList(chunk)))
		if err != nil {
			return err
		}
		read(result)
	}
	return nil
}

func idAndParent(h hit) php.Value {
	return &php.Object{Class: "stdClass", Properties: []php.Property{{Name: "ID", Value: h.id}, {Name: "post_parent", Value: h.parent}}}
}

// load reads those of the posts that no earlier statement has brought.
func (l *lookups) load(ctx context.Context, ids []int64) error {
	missing := slices.DeleteFunc(ids, func(id int64) bool { return l.loaded[id] != post{} })
	return l.byID(ctx, "*", missing, func(result database.Result) { l.keepPosts(result, 0) })
}

// keepPosts takes the result's columns from the first onwards for those of posts.
func (l *lookups) keepPosts(result database.Result, first int) {
	columns := result.Columns[first:]
	blank := mapped(postProperties, func(name string) php.Property { return php.Property{Name: name, Value: ""} })
	positions := mapped(columns, func(column database.Column) int {
		if at, declared := propertyAt[column.Name]; declared {
			return at
		}
		blank = append(blank, php.Property{Name: column.Name})
		return len(blank) - 1
	})
	isInteger := mapped(columns, func(c database.Column) bool {
		return c.Name == "ID" || c.Name == "post_parent" || c.Name == "menu_order"
	})
	// Each post begins as a copy of the one before, with which it shares many values.
	last := blank
	for _, row := range result.Rows {
		p := post{&php.Object{Class: "WP_Post", Properties: slices.Clone(last)}}
		for at, cell := range row[first:] {
			value := &p.Properties[positions[at]].Value
			switch text, isText := (*value).(string); {
			case isInteger[at]:
				*value = integer(cell)
			case !cell.Valid:
				*value = nil
			case !isText || text != cell.String:
				*value = cell.String
			}
		}
		p.set("filter", "raw")
		l.loaded[p.id()], last = p, p.Properties
	}
}
