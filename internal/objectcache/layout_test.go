package objectcache

import (
	"testing"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/php"
)

var dropIns = []v1alpha1.DropIn{v1alpha1.DropInRedisObjectCache, v1alpha1.DropInWPRedis}

func TestKeysFollowEachDropIn(t *testing.T) {
	single := Layout{TablePrefix: "wp_", BlogID: 1}
	salted := Layout{TablePrefix: "_my_site__", KeyPrefix: " s t_\n", BlogID: 1}
	network := Layout{TablePrefix: "wp_", KeyPrefix: "salt_", Multisite: true, BlogID: 2}
	for _, c := range []struct {
		layout     Layout
		group, key string
		want       [2]string
	}{
		{single, "g", "k", [2]string{"wp:g:k", "g:k"}},
		{single, "", "k", [2]string{"wp:default:k", "default:k"}},
		{single, "0", "k", [2]string{"wp:default:k", "default:k"}},
		{single, "users", "k", [2]string{"wp:users:k", "wp_users:k"}},
		{single, "G:x y", "A:b c", [2]string{"wp:G-x y:A-b c", "G:xy:A:bc"}},
		{salted, "g", "k", [2]string{"s t_my_site:g:k", "st_g:k"}},
		{network, "g", "k", [2]string{"salt_2:g:k", "salt_2:g:k"}},
		{network, "users", "k", [2]string{"salt_:users:k", "salt_users:k"}},
	} {
		for i, dropIn := range dropIns {
			c.layout.DropIn = dropIn
			if got := c.layout.Key(c.group, c.key); got != c.want[i] {
				t.Errorf("%+v puts %q of %q under %q, want %q", c.layout, c.key, c.group, got, c.want[i])
			}
		}
	}
}

func layouts() (all []Layout) {
	for _, dropIn := range dropIns {
		for _, prefix := range []string{"", "salt_", "prod:", "sites:example:", "7"} {
			for _, blog := range []int64{1, 2, 31} {
				all = append(all, Layout{DropIn: dropIn, KeyPrefix: prefix, TablePrefix: "wp_", Multisite: blog > 1, BlogID: blog})
			}
		}
	}
	return all
}

func TestEveryKeyThatTheSiteGivesCoreIsReserved(t *testing.T) {
	for _, writer := range layouts() {
		// The backend may be for another blog, and may misstate the drop-in or whether there is a network.
		for _, backend := range layouts() {
			if backend.KeyPrefix != writer.KeyPrefix {
				continue
			}
			for _, group := range append(append([]string{"product_cat_relationships"}, globalGroups...), blogGroups...) {
				key := writer.Key(group, "any:key")
				if got, _ := backend.CoreGroup(key); got != group {
					t.Fatalf("%+v finds %q in the group %q, want %q", backend, key, got, group)
				}
			}
		}
	}
}

func TestSitesOwnGroupsAreFree(t *testing.T) {
	for _, layout := range layouts() {
		for _, group := range []string{"transient", "", "distributed_queries", PluginGroup, "related_posts", "theme_options", "top_users"} {
			for _, key := range []string{"5", "options", "posts", "latest:page:2"} {
				if core, found := layout.CoreGroup(layout.Key(group, key)); found {
					t.Errorf("%+v takes %q of %q for core's %s", layout, key, group, core)
				}
			}
		}
	}
}

func TestKeysOfOtherSitesAndSpellings(t *testing.T) {
	for _, c := range []struct{ prefix, key, want string }{
		{"", "shop:options:siteurl", "options"},
		{"", "shop:users:1", "users"},
		{"", "a:b:site-options:1:site_admins", "site-options"},
		{"", "shop_options:alloptions", "options"},
		{"", "shop_user_meta:1", "user_meta"},
		{"wp:options:", "wp:options:siteurl", "options"},
		{"wp:us", "wp:users:1", "users"},
		{"", "api:posts:latest", ""},
		{"", "posts", ""},
		{"", "shop:options", ""},
	} {
		if got, _ := (Layout{KeyPrefix: c.prefix, TablePrefix: "wp_"}).CoreGroup(c.key); got != c.want {
			t.Errorf("with the prefix %q, %q is in the group %q, want %q", c.prefix, c.key, got, c.want)
		}
	}
}

func TestValuesFollowEachDropIn(t *testing.T) {
	bare, wpRedis := v1alpha1.WordPress{}, v1alpha1.WordPress{DropIn: v1alpha1.DropInWPRedis}
	igbinary := v1alpha1.WordPress{Serializer: v1alpha1.SerializerIgbinary}
	for _, c := range []struct {
		site  v1alpha1.WordPress
		value php.Value
		want  string
	}{
		{bare, php.List(), "a:0:{}"},
		{bare, "1:30", "1:30"},
		{bare, " i:5;", `s:5:" i:5;";`},
		{bare, nil, ""},
		{wpRedis, nil, "N;"},
		{wpRedis, "12", `s:2:"12";`},
		{igbinary, "a", "\x00\x00\x00\x02\x11\x01a"},
	} {
		got := Encode(&c.site, c.value)
		if string(got) != c.want || (SerializerOf(got) == v1alpha1.SerializerIgbinary) != (c.site.Serializer == v1alpha1.SerializerIgbinary) {
			t.Errorf("%+v stores %#v as %q in %s, want %q", c.site, c.value, got, SerializerOf(got), c.want)
		}
	}
}
