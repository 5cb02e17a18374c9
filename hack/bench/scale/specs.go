package main

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
)

// queryPattern finds the entries' statements in MySQL's record.
const queryPattern = "%SELECT %wp\\_%"

// specNumber returns in turn the three forms of query, each of a few posts that an index finds within a millisecond.
// No two have the same key.
func specNumber(n int) v1alpha1.CachedQuerySpec {
	first, second := 1001+n%100, 1101+n/100
	switch n % 3 {
	case 0:
		return v1alpha1.CachedQuerySpec{Key: fmt.Sprint("list-", n), Group: new("lists"), SQL: &v1alpha1.SQLQuery{
			Query: fmt.Sprintf("SELECT ID, post_title, post_date FROM wp_posts WHERE ID >= %d ORDER BY ID LIMIT 5", first),
		}}
	case 1:
		return v1alpha1.CachedQuerySpec{Args: &runtime.RawExtension{Raw: fmt.Appendf(nil,
			`{"post_type": "post", "post__in": [%d, %d], "orderby": "post__in", "ignore_sticky_posts": true, "posts_per_page": 5}`, first, second)}}
	}
	return v1alpha1.CachedQuerySpec{PHPArgs: fmt.Sprintf(`array(
	'post_type'      => 'product',
	'post__in'       => array( %d, %d ),
	'meta_query'     => array( array( 'key' => '_stock_status', 'value' => 'instock' ) ),
	'posts_per_page' => 5,
	'no_found_rows'  => true,
)`, first+20000, second+20000)}
}
