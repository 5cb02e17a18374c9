package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	relevantRate   = 20
	irrelevantRate = 200
	// termTaxonomyOffset is how far the reference site's term_taxonomy_id is from its term_id.
	termTaxonomyOffset = 5000

	insertPost = "INSERT INTO wordpress.wp_posts (post_type, post_status, post_parent, post_title, post_date, post_date_gmt, " +
		"post_modified, post_modified_gmt, post_content, post_excerpt, to_ping, pinged, post_content_filtered) " +
		"VALUES ('%s', '%s', %d, '%s', NOW(), NOW(), NOW(), NOW(), REPEAT('text ', 400), '', '', '', '')"
)

var heldPost = regexp.MustCompile(`"ID";i:(\d+);`)

func postText(id int) string { return fmt.Sprintf(`"ID";i:%d;`, id) }

func (b *bench) exec(ctx context.Context, format string, args ...any) error {
	_, err := b.MySQL.DB.ExecContext(ctx, fmt.Sprintf(format, args...))
	return err
}

// writeIrrelevant writes what editors and plugins do all day, on posts that entries hold.
func (b *bench) writeIrrelevant(ctx context.Context, period time.Duration) error {
	return pace(ctx, irrelevantRate, period, func(n int) error {
		switch post := 1001 + n%300; n % 4 {
		case 0:
			return b.exec(ctx, "INSERT INTO wordpress.wp_postmeta (post_id, meta_key, meta_value) VALUES (%d, '_edit_lock', '')", post)
		case 1:
			return b.exec(ctx, "UPDATE wordpress.wp_postmeta SET meta_value = '%d:1' WHERE post_id = %d AND meta_key = '_edit_lock'", n, post-1)
		case 2:
			return b.exec(ctx, insertPost, "revision", "inherit", post, "Revision")
		}
		return b.exec(ctx, "REPLACE INTO wordpress.wp_options (option_name, option_value) VALUES ('_transient_feed_%d', REPEAT('x', 500))", n%50)
	})
}

func (b *bench) irrelevantWrites(ctx context.Context) error {
	fmt.Printf("Binlog, %d irrelevant writes a second\n", irrelevantRate)
	t, err := b.during(ctx, func() error { return b.writeIrrelevant(ctx, *period/3) })
	report("rebuilds", fmt.Sprint(t.rebuilds), "0")
	report("CPU of a replica", fmt.Sprintf("%.1f%% of a core", 100*t.cpu), "")
	return err
}

// editor makes writes that change entries. It touches no post twice, so that each effect has one cause.
type editor struct {
	*bench
	touched  map[int]bool
	products []int
	effects  []*effect
}

func (b *bench) newEditor(ctx context.Context) (*editor, error) {
	rows, err := b.MySQL.DB.QueryContext(ctx, fmt.Sprintf("SELECT DISTINCT ID FROM wordpress.wp_posts "+
		"JOIN wordpress.wp_term_relationships ON object_id = ID JOIN wordpress.wp_postmeta ON post_id = ID AND meta_key = '_price' "+
		"WHERE post_status = 'publish' AND meta_value > 250 AND term_taxonomy_id BETWEEN %d AND %d ORDER BY CRC32(ID)",
		firstTagByPrice+termTaxonomyOffset, 800+termTaxonomyOffset))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	e := &editor{bench: b, touched: map[int]bool{}}
	for rows.Next() {
		var id int
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		e.products = append(e.products, id)
	}
	return e, rows.Err()
}

// listedPost picks an untouched post from a list by tag.
func (e *editor) listedPost() (post int, from entry, err error) {
	for range 100 * len(e.entries) {
		list := e.entries[e.dice.IntN(len(e.entries))]
		held := heldPost.FindAllStringSubmatch(e.observer.value(list.key), -1)
		if list.tag == 0 || len(held) == 0 {
			continue
		}
		post, _ = strconv.Atoi(held[e.dice.IntN(len(held))][1]) // it is all digits
		if !e.touched[post] && post <= e.lastPost {             // not one that was published just now
			e.touched[post] = true
			return post, list, nil
		}
	}
	return 0, entry{}, errors.New("no listed post is left to edit")
}

// write makes in turn an edit, a new post, a cut in price and a change of terms.
func (e *editor) write(ctx context.Context, n int) error {
	title := fmt.Sprintf("Title %d.", n)
	change := &effect{text: title}
	var post int
	var list entry
	var err error
	var statement string
	switch n % 4 {
	case 0:
		post, _, err = e.listedPost()
		change.holding = postText(post)
		statement = fmt.Sprintf("UPDATE wordpress.wp_posts SET post_title = '%s', post_modified = NOW() WHERE ID = %d", title, post)
	case 1:
		tag := 201 + e.dice.IntN(299) + termTaxonomyOffset
		statement = fmt.Sprintf("BEGIN; "+insertPost+"; INSERT INTO wordpress.wp_term_relationships "+
			"VALUES (LAST_INSERT_ID(), %d, 0), (LAST_INSERT_ID(), %d, 0); COMMIT", "post", "publish", 0, title, tag, tag+1)
	case 2:
		product := e.products[n/4%len(e.products)]
		change.text, change.price = postText(product), true
		statement = fmt.Sprintf("UPDATE wordpress.wp_postmeta SET meta_value = 0.99 - %d / 100000 WHERE post_id = %d AND meta_key = '_price'", n, product)
	case 3:
		post, list, err = e.listedPost()
		change.text, change.leaves, change.key = postText(post), true, list.key
		statement = fmt.Sprintf("DELETE FROM wordpress.wp_term_relationships WHERE object_id = %d AND term_taxonomy_id = %d", post, list.tag+termTaxonomyOffset)
	}
	if err != nil {
		return err
	}
	change.committed = time.Now() // a little early, which counts against the operator
	e.effects = append(e.effects, change)
	e.observer.expect(change)
	return e.exec(ctx, "%s", statement)
}

func (b *bench) mixedWrites(ctx context.Context) error {
	fmt.Printf("Binlog, %d relevant writes a second as well\n", relevantRate)
	e, err := b.newEditor(ctx)
	if err != nil {
		return err
	}
	stop := b.observer.lookForEffects(ctx, b.keys())
	t, err := b.during(ctx, func() error {
		writers, ctx := errgroup.WithContext(ctx)
		writers.Go(func() error { return b.writeIrrelevant(ctx, *period) })
		writers.Go(func() error { return pace(ctx, relevantRate, *period, func(n int) error { return e.write(ctx, n) }) })
		return writers.Wait()
	})
	if stop(); err != nil {
		return err
	}
	delays := b.observer.delays(e.effects)
	report("write to the last value that it changes", spread(delays), "p99 100 ms")
	others := slices.DeleteFunc(slices.Clone(e.effects), func(change *effect) bool { return change.price })
	report("the same, leaving out cuts in price", spread(b.observer.delays(others)), "")
	report("writes that changed no value", fmt.Sprint(len(e.effects)-len(delays)), "")
	report("rebuilds for each that changed a value", fmt.Sprintf("%.2f (%.0f / %.0f)", t.rebuilds/t.changed, t.rebuilds, t.changed), "3")
	report("database time of the rebuilds", fmt.Sprintf("%.0f%% of a connection", 100*t.database/period.Seconds()), "")
	report("rebuilds for each write", fmt.Sprintf("%.2f", t.rebuilds/float64(len(e.effects))), "")
	report("CPU of a replica", fmt.Sprintf("%.1f%% of a core", 100*t.cpu), "")
	return b.reportEnd(ctx, t)
}

func (b *bench) bulkUpdate(ctx context.Context) error {
	fmt.Println("Overload: one UPDATE of 20,000 posts")
	var committed time.Time
	t, err := b.during(ctx, func() error {
		began := time.Now()
		err := b.exec(ctx, "UPDATE wordpress.wp_posts SET post_title = CONCAT(post_title, '!') WHERE ID BETWEEN 1001 AND 21000")
		if committed = time.Now(); err == nil {
			_, err = b.observer.awaitWritten(ctx, began, b.entries[len(b.entries)-1].key) // It holds some of them.
		}
		return err
	})
	if err != nil {
		return err
	}
	report("commit to the last rebuild", fmt.Sprintf("%.1f s", (t.at.Sub(committed)-calm).Seconds()), "")
	report("rebuilds", fmt.Sprintf("%.0f, %.0f with a change", t.rebuilds, t.changed), "")
	report("memory of the largest replica", fmt.Sprintf("%.0f MB", t.rss/1e6), "")
	return b.reportEnd(ctx, t)
}
