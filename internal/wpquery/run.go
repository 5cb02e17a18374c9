package wpquery

import (
	"context"
	"strings"
	"time"

	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
)

// Options are the circumstances of one Run.
type Options struct {
	// Now is the time for relative dates.
	Now time.Time
	// ForPlugin asks for what WP_Query's own SQL would give: the IDs without sticky posts,
	// and the count unless the args say no_found_rows. Result.Posts is then nil.
	ForPlugin bool
}

// Result is WordPress's answer.
type Result struct {
	// Posts is $query->posts, and IDs are their IDs.
	Posts php.Value
	IDs   []int64
	// Found and MaxPages are found_posts and max_num_pages. Only ForPlugin sets them.
	Found, MaxPages int64
	// SQL holds the SELECTs that ran.
	SQL []string
	// Interest describes the writes that can change the result. It has no stamps.
	Interest changes.Interest
}

// run is one Run of a query.
type run struct {
	*Query
	site *lookups
	// view is the query's, as the site's options have changed it.
	view  view
	types []string
	// checksStatus is true if the status of the first post found decides whether a visitor gets any.
	checksStatus bool
	// status is the rule for statuses, and present lists the kinds that have posts, unless the view is singular.
	status  statusRule
	present []kind
	// filter holds all conditions but those on the kind.
	filter condition
	page   span
}

// Run answers the query. A refusal wraps database.ErrRejected. After an error, the Result has only SQL.
func (q *Query) Run(ctx context.Context, db database.Querier, options Options) (Result, error) {
	if q.idle {
		return Result{}, nil
	}
	r := &run{Query: q, site: newLookups(db, q.site, options.Now), view: q.view}
	result, err := r.answer(ctx, options)
	result.SQL = r.site.statements
	return result, err
}

func (r *run) answer(ctx context.Context, options Options) (Result, error) {
	if err := r.resolve(ctx); err != nil {
		return Result{}, err
	}
	kinds, err := r.admittedKinds(ctx)
	if err != nil {
		return Result{}, err
	}
	planner := r.planner(kinds, r.order)
	planner.withParents = r.output.shape == idsAndParents && !options.ForPlugin
	// Sticky posts need a statement anyway, and the posts before a later page are not wanted.
	planner.withPosts = r.output.shape == wholePosts && !options.ForPlugin && r.page.offset == 0 && len(r.stickies().listed) == 0
	found, err := planner.find(ctx, r.page)
	if err != nil {
		return Result{}, err
	}

	result := Result{IDs: idsOf(found)}
	counts := options.ForPlugin && r.output.counts
	switch {
	case !options.ForPlugin:
		result.Posts, result.IDs, err = r.posts(ctx, found)
	case counts && len(found) > 0:
		result.Found, result.MaxPages, err = r.count(ctx, planner, int64(len(found)))
	}
	if err != nil {
		return Result{}, err
	}
	result.Interest = r.interest(result.IDs, options.ForPlugin)
	if !counts {
		result.Interest.Bounds = append(result.Interest.Bounds, r.bound(found)...)
	}
	return result, nil
}

// resolve looks up what the args refer to, and sets the view, the filter and the page.
func (r *run) resolve(ctx context.Context) error {
	var first batch
	terms, err := r.site.askTerms(ctx, &first, r.terms)
	if err != nil {
		return err
	}
	r.site.askOptions(&first, append(r.options(), terms.options()...)...)
	var author int64
	r.site.askAuthor(&first, r.author, &author)
	if !r.view.singular() {
		r.askKinds(&first)
	}
	if err := first.run(ctx, r.site.session); err != nil {
		return err
	}

	identity, discardsDates, err := r.resolveIdentity(ctx)
	if err != nil {
		return err
	}
	if r.Query.view.singular() && !r.view.singular() {
		var second batch
		r.askKinds(&second)
		if err := second.run(ctx, r.site.session); err != nil {
			return err
		}
	}
	var byTerm, byDate, byAuthor condition
	if !r.view.singular() {
		if byTerm, err = terms.finish(ctx, r.site.session); err != nil {
			return err
		}
	}
	if !discardsDates {
		if byDate, err = r.resolveDates(); err != nil {
			return err
		}
	}
	if r.hasAuthor {
		byAuthor = oneOf("post_author", author)
	}
	if err := r.checkLanguage(ctx); err != nil {
		return err
	}
	r.status = r.kinds.statusRule(r.view, r.site.registry)
	_, byStatus := r.status.condition(r.site.posts)
	r.filter = allOf(identity, byTerm, byDate, byAuthor, byStatus, r.search.condition(), r.Query.filter)
	return r.resolvePage()
}

// options returns those that the query may read.
func (r *run) options() (names []string) {
	if r.view.bare || r.view.singular() || r.identity.pageID != 0 || r.identity.hasPath() {
		names = []string{
			"show_on_front", "page_on_front", "page_for_posts", "permalink_structure", "sticky_posts",
			"close_comments_for_old_posts", "close_comments_days_old",
		}
	}
	if r.view.home() && r.output.stickies {
		names = append(names, "sticky_posts")
	}
	if r.paging.size == nil {
		names = append(names, "posts_per_page")
	}
	if len(r.dates.clauses()) > 0 {
		names = append(append(names, "start_of_week"), zoneOptions...)
	}
	return names
}

func (r *run) resolveDates() (dates condition, err error) {
	dates = r.dates.fold(func(clause *dateClause) condition {
		test, clauseErr := clause.condition(r.site)
		if clauseErr != nil {
			err = clauseErr
		}
		return test
	})
	return dates, err
}

func (r *run) checkLanguage(ctx context.Context) error {
	if r.search == nil || !r.search.byLanguage {
		return nil
	}
	locale, err := r.site.locale(ctx)
	if err == nil && locale != "" && !strings.HasPrefix(locale, "en") {
		return rejected(undeclared("%q has several words, and which of them WordPress drops depends on the site's language: "+
			"list that language's stopwords in the backend's spec.wordpress.searchStopwords", "s"))
	}
	return err
}

func (r *run) resolvePage() (err error) {
	if r.view.singular() {
		return nil
	}
	paging := r.paging
	if paging.size == nil {
		paging.size = r.site.option("posts_per_page")
	}
	if r.page, err = paging.span(); err != nil {
		return rejected(err)
	}
	return nil
}

// kindTest returns the test of type and status as the args state it.
func (r *run) kindTest() condition {
	status, _ := r.status.condition(r.site.posts)
	return allOf(oneOf("post_type", r.types...), status)
}

func (r *run) planner(kinds []kind, o order) *planner {
	if r.view.singular() {
		return newPlanner(r.site, []condition{r.kindTest()}, r.kindTest(), r.filter, o)
	}
	return newPlanner(r.site, mapped(kinds, func(k kind) condition { return ofKinds(k) }), ofKinds(kinds...), r.filter, o)
}

// count returns found_posts and max_num_pages, given the number of posts on the page.
func (r *run) count(ctx context.Context, planner *planner, onPage int64) (found, pages int64, err error) {
	found = r.page.offset + onPage
	if r.page.size == 0 {
		return found, 0, nil
	}
	if onPage == r.page.size {
		found, err = planner.count(ctx)
	}
	return found, (found + r.page.size - 1) / r.page.size, err
}
