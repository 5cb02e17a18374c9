package wpquery

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/php"
)

// stickies is the option sticky_posts, as far as it applies to a query.
type stickies struct {
	listed  []php.Value
	unstuck []string
}

func (r *run) stickies() stickies {
	laterPage := r.page.size != 0 && r.paging.number > 1
	if !r.output.stickies || !r.view.home() || laterPage {
		return stickies{}
	}
	option, _ := r.site.option("sticky_posts").(*php.Array)
	if option == nil {
		return stickies{}
	}
	return stickies{listed: values(option), unstuck: r.output.unstuck}
}

// missingFrom returns the sticky posts that WordPress fetches besides those found.
// It knows a found post only by an integer in the option, and only by the first.
func (s stickies) missingFrom(found []int64) (missing []int64) {
	onPage := map[php.Value]bool{}
	for _, id := range found {
		onPage[id] = true
	}
	for _, sticky := range s.listed {
		if onPage[sticky] {
			delete(onPage, sticky)
		} else if !slices.Contains(s.unstuck, php.ToString(sticky)) {
			missing = append(missing, absint(sticky))
		}
	}
	return unique(missing)
}

// putStickiesFirst moves the sticky posts of the page to its front, and adds the published ones that it lacks, newest first.
func (r *run) putStickiesFirst(s stickies, posts []post) ([]post, error) {
	if len(s.listed) == 0 {
		return posts, nil
	}
	var moved, added, others []post
	for _, p := range posts {
		if slices.Contains(s.listed, php.Value(p.id())) {
			moved = append(moved, p)
		} else {
			others = append(others, p)
		}
	}
	missing := s.missingFrom(mapped(posts, post.id))
	for _, id := range missing {
		p, exists := r.site.loaded[id]
		if !exists || !strings.EqualFold(p.text("post_status"), "publish") {
			continue
		}
		postType := strings.ToLower(p.text("post_type"))
		if slices.Contains(r.types, postType) {
			added = append(added, p)
		} else if r.mayBelong(postType) {
			return nil, undeclaredType(postType)
		}
	}
	if len(missing) > 0 {
		r.site.watch(r.site.posts, []string{"ID", "post_type", "post_status"}, map[string][]string{"ID": texts(missing)})
	}
	slices.SortFunc(added, func(a, b post) int {
		byID := cmp.Compare(a.id(), b.id())
		if r.order.descending {
			byID = -byID
		}
		return cmp.Or(cmp.Compare(b.text("post_date"), a.text("post_date")), byID)
	})
	arranged := slices.Concat(moved, added, others)
	if postType := r.kinds.mayBeArchive; postType != "" && !slices.Equal(arranged, posts) {
		return nil, rejected(undeclared("the site has sticky posts of the type %q, which WordPress puts first unless the type has an archive: "+
			"add it to the backend's spec.wordpress.postTypes, or set ignore_sticky_posts", postType))
	}
	return arranged, nil
}
