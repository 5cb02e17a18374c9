package wpquery

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/database"
)

// hit is a post that the planner has found.
type hit struct {
	id, parent int64
	// bound is the post's value of order.boundKey.
	bound string
	// sortedBy are the meta_ids of the rows by which it was sorted.
	sortedBy []int64
}

// hitColumns selects a hit, but for sortedBy, whose columns follow.
func (p *planner) hitColumns() []string {
	columns := []string{"p.ID"}
	if key, ok := p.order.boundKey(); ok {
		columns = append(columns, key.text+" k0")
	}
	if p.withParents {
		columns = append(columns, "p.post_parent")
	}
	return columns
}

func idsOf(hits []hit) []int64 { return mapped(hits, func(h hit) int64 { return h.id }) }

// cut returns the page from hits that begin with the first post.
func (s span) cut(hits []hit) []hit {
	return hits[min(s.offset, int64(len(hits))):min(s.end(), int64(len(hits)))]
}

var errTooManyPosts = rejected(fmt.Errorf("the result has more than %d posts: narrow the query, or set posts_per_page", maxPosts))

// earlyStop returns the columns and the last join of a statement that meets the posts in order, and stops at a full page.
// The whole posts are a table of their own, so that the server does not read the content of those that fail.
func (p *planner) earlyStop() (columns, join string) {
	columns = strings.Join(p.hitColumns(), ", ")
	if !p.withPosts {
		return columns, ""
	}
	return columns + ", whole.*", fmt.Sprintf(" JOIN %s whole ON whole.ID = p.ID", p.site.posts)
}

// fetch runs a statement that selects hitColumns, and perhaps the whole posts after them.
func (p *planner) fetch(ctx context.Context, statement string) ([]hit, error) {
	result, err := p.site.query(ctx, statement)
	if own := len(p.hitColumns()); len(result.Columns) > own {
		p.site.keepPosts(result, own)
	}
	return p.hitsIn(result), err
}

// fetchSorted runs a statement that selects hitColumns, and the meta_ids to sort by after them.
func (p *planner) fetchSorted(ctx context.Context, statement string) ([]hit, error) {
	result, err := p.site.query(ctx, statement)
	hits := p.hitsIn(result)
	for at, row := range result.Rows {
		hits[at].sortedBy = mapped(row[len(row)-len(p.sorted):], integer)
	}
	return hits, err
}

func (p *planner) hitsIn(result database.Result) []hit {
	_, withBound := p.order.boundKey()
	last := len(p.hitColumns()) - 1
	return mapped(result.Rows, func(row []sql.NullString) hit {
		h := hit{id: integer(row[0])}
		if withBound {
			h.bound = row[1].String
		}
		if p.withParents {
			h.parent = integer(row[last])
		}
		return h
	})
}

func (p *planner) run(ctx context.Context, chosen plan, page span) (hits []hit, err error) {
	if page.size == 0 || page.size > maxPosts {
		page.size = maxPosts + 1
	}
	if len(p.sorted) > 0 {
		hits, err = p.runSortedByMeta(ctx, chosen, page)
	} else {
		hits, err = p.fetch(ctx, p.planSQL(chosen, page))
	}
	if len(hits) > maxPosts {
		return nil, errTooManyPosts
	}
	return hits, err
}

// runSortedByMeta runs a plan that yields a post once for each of its values, of which only the first counts.
// Few posts have a second value, so it is cheaper to drop those afterwards than to have the server group every row.
func (p *planner) runSortedByMeta(ctx context.Context, chosen plan, page span) ([]hit, error) {
	const spare, growth = 8, 16
	for size := min(page.end()+page.end()/4+spare, maxPosts+1); ; size = min(size*growth, maxPosts+1) {
		hits, err := p.fetchSorted(ctx, p.planSQL(chosen, span{size: size}))
		if err != nil {
			return nil, err
		}
		complete := int64(len(hits)) < size
		if !complete && page.end() > maxPosts {
			return nil, errTooManyPosts
		}
		for at, rows := range p.sorted {
			first := map[int64]int64{}
			for _, h := range hits {
				if earlier, seen := first[h.id]; !seen || h.sortedBy[at] < earlier {
					first[h.id] = h.sortedBy[at]
				}
			}
			if !complete {
				if err := p.readFirstRows(ctx, rows, first); err != nil {
					return nil, err
				}
			}
			hits = slices.DeleteFunc(hits, func(h hit) bool { return h.sortedBy[at] != first[h.id] })
		}
		if complete || int64(len(hits)) >= page.end() {
			return page.cut(hits), nil
		}
		if size > maxPosts {
			return nil, errTooManyPosts
		}
	}
}

// readFirstRows sets the meta_id of the first row for each of the posts.
func (p *planner) readFirstRows(ctx context.Context, rows *sortRows, first map[int64]int64) error {
	columns := fmt.Sprintf("ID, (SELECT MIN(r.meta_id+0) FROM %s r WHERE r.post_id = ID AND %s)", p.site.postmeta, rows.on("r"))
	return p.site.byID(ctx, columns, slices.Sorted(maps.Keys(first)), func(result database.Result) {
		for _, row := range result.Rows {
			first[integer(row[0])] = integer(row[1])
		}
	})
}
