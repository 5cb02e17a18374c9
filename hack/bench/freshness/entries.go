package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
)

type entry struct {
	query *v1alpha1.CachedQuery
	key   string
	// tag is the term that a list of posts by tag shows, and else 0.
	tag int
	// took is what its query takes when nothing else runs.
	took time.Duration
}

// varied returns 1,000 lists such as a magazine with a shop has.
func varied() []entry {
	var entries []entry
	add := func(format string, args ...any) {
		entries = append(entries, entry{query: &v1alpha1.CachedQuery{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprint("list-", len(entries))},
			Spec:       v1alpha1.CachedQuerySpec{TTL: "1h", PHPArgs: "[" + fmt.Sprintf(format, args...) + "]"},
		}})
	}
	const products = "'post_type' => 'product', 'tax_query' => [['taxonomy' => '%s', 'terms' => [%d]]]"
	for tag := 201; tag <= 500; tag++ {
		add("'tag_id' => %d, 'posts_per_page' => 5", tag)
		entries[len(entries)-1].tag = tag
	}
	for category := 101; category <= 140; category++ {
		add("'cat' => %d", category)
		add("'category__in' => [%d], 'paged' => 2, 'fields' => 'ids'", category)
	}
	for category := 601; category <= 660; category++ {
		add(products, "product_cat", category)
		add(products+", 'meta_query' => [['key' => '_stock_status', 'value' => 'instock']], 'posts_per_page' => 8", "product_cat", category)
		add(products+", 'meta_query' => [['key' => '_price', 'value' => [20, 200], 'compare' => 'BETWEEN', 'type' => 'DECIMAL(10,2)']]",
			"product_cat", category)
	}
	for tag := 701; tag <= 800; tag++ {
		add(products+", 'posts_per_page' => 6", "product_tag", tag)
		if tag >= firstTagByPrice {
			add(products+", 'meta_key' => '_price', 'orderby' => 'meta_value_num', 'order' => 'ASC', 'posts_per_page' => 4", "product_tag", tag)
		}
	}
	for author := 1; author <= 20; author++ {
		add("'author' => %d", author)
		add("'post_type' => 'page', 'post_parent' => %d, 'orderby' => 'menu_order title', 'order' => 'ASC'", 44000+author)
	}
	for month := range 96 {
		add("'year' => %d, 'monthnum' => %d", 2019+month/12, 1+month%12)
	}
	for _, venue := range []string{"tokyo", "osaka", "berlin", "paris"} {
		add("'post_type' => 'event', 'meta_key' => 'venue', 'meta_value' => '%s'", venue)
	}
	for id := 1001; len(entries) < 1000; id += 3 {
		add("'post__in' => [%d, %d, %d], 'orderby' => 'post__in', 'ignore_sticky_posts' => true", id, id+1, id+2)
	}
	return entries
}

// firstTagByPrice is the first product tag that has a list of its cheapest products.
const firstTagByPrice = 741

func (b *bench) createEntries(ctx context.Context) error {
	b.entries = varied()
	var creating errgroup.Group
	creating.SetLimit(4)
	for i := range b.entries {
		creating.Go(func() error { return b.Client.Create(ctx, b.entries[i].query) })
	}
	if err := creating.Wait(); err != nil {
		return err
	}
	for i := range b.entries {
		compiled, err := b.oracle.Plan(b.entries[i].query)
		if err != nil {
			return err
		}
		b.entries[i].key = compiled.RedisKey
	}
	if _, err := b.observer.awaitWritten(ctx, time.Time{}, b.keys()...); err != nil {
		return err
	}
	if err := b.observer.awaitCalm(ctx); err != nil {
		return err
	}
	if _, err := b.countStale(ctx); err != nil {
		return err
	}
	var took []time.Duration
	for _, e := range b.entries {
		took = append(took, e.took)
	}
	fmt.Printf("%d entries, %d replicas, ttl 1h, budgetPercent %d, seed %d, scale %g\n",
		len(b.entries), len(b.Replicas), b.oracle.Backend.Spec.Changes.BudgetPercent, *seed, *scale)
	report("their queries", spread(took), "")
	return nil
}

func (b *bench) keys() (keys []string) {
	for _, e := range b.entries {
		keys = append(keys, e.key)
	}
	return keys
}

// countStale runs every query, and counts the entries that differ from it.
func (b *bench) countStale(ctx context.Context) (stale int, err error) {
	for i := range b.entries {
		e, began := &b.entries[i], time.Now()
		fresh, err := b.oracle.Value(ctx, e.query)
		if err != nil {
			return 0, err
		}
		if took := time.Since(began); e.took == 0 || took < e.took {
			e.took = took
		}
		if stored, _ := b.Redis.Client.Get(ctx, e.key).Bytes(); !bytes.Equal(stored, fresh) { // an absent one differs too
			stale++
		}
	}
	return stale, nil
}

func (b *bench) reportEnd(ctx context.Context, t tally) error {
	stale, err := b.countStale(ctx)
	report("misses, and entries stale at the end", fmt.Sprint(t.misses, ", ", stale), "0, 0")
	return err
}
