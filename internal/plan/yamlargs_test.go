package plan

import (
	"strings"
	"testing"

	"github.com/keepwarm/keepwarm/internal/php"
	"github.com/keepwarm/keepwarm/test/site"
)

func TestYAMLArgsBecomePHPsArray(t *testing.T) {
	for yamlArgs, phpArgs := range map[string]string{
		`{b: "10", a: 10, c: 1.5, d: true, e: 2024-01-01, f: {}, g: [null]}`:   `['a' => 10, 'b' => '10', 'c' => 1.5, 'd' => true, 'e' => '2024-01-01', 'f' => [], 'g' => [null]]`,
		`{post__in: {"10": 3, "9": 2, "0": 1}, orderby: post__in}`:             `['orderby' => 'post__in', 'post__in' => [0 => 1, 9 => 2, 10 => 3]]`,
		`{meta_query: {relation: OR, 0: {key: a}, "1": {key: b}}}`:             `['meta_query' => [['key' => 'a'], ['key' => 'b'], 'relation' => 'OR']]`,
		`{orderby: [{title: ASC}, {date: DESC}]}`:                              `['orderby' => ['title' => 'ASC', 'date' => 'DESC']]`,
		`{orderby: {title: ASC}, s: null, no_found_rows: yes}`:                 `['no_found_rows' => true, 'orderby' => ['title' => 'ASC']]`,
		`{meta_query: {z: {key: a}, x: {key: b}}, orderby: z}`:                 `['meta_query' => ['x' => ['key' => 'b'], 'z' => ['key' => 'a']], 'orderby' => 'z']`,
		`{meta_query: [{key: b}, {key: a}], orderby: meta_value}`:              `['meta_query' => [['key' => 'b'], ['key' => 'a']], 'orderby' => 'meta_value']`,
		`{meta_key: k, meta_query: {z: {key: a}, x: {key: b}}, orderby: k}`:    `['meta_key' => 'k', 'meta_query' => ['x' => ['key' => 'b'], 'z' => ['key' => 'a']], 'orderby' => 'k']`,
		`{meta_query: [{key: a, type: null}], date_query: [{year: 1, day: }]}`: `['date_query' => [['year' => 1]], 'meta_query' => [['key' => 'a']]]`,
		`{meta_query: [{key: a, compare: not exists, value: null}]}`:           `['meta_query' => [['compare' => 'not exists', 'key' => 'a']]]`,
		`{meta_key: a, meta_compare: NOT EXISTS, meta_value: true}`:            `['meta_compare' => 'NOT EXISTS', 'meta_key' => 'a', 'meta_value' => true]`,
		`{meta_compare: "", meta_query: [{key: a, compare: ""}]}`:              `['meta_compare' => '', 'meta_query' => [['compare' => '', 'key' => 'a']]]`,
	} {
		got, err := argsFromYAML(specOf(t, "args: "+yamlArgs).Args.Raw, new(site.WordPress()))
		want, wantErr := php.ParseLiteral(phpArgs, noon)
		if err != nil || wantErr != nil {
			t.Fatal(yamlArgs, err, wantErr)
		}
		if got, want := string(php.Serialize(got)), string(php.Serialize(want.Value)); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", yamlArgs, got, want)
		}
	}
}

func TestWhatYAMLOrSortingMayHaveChangedIsRefused(t *testing.T) {
	for args, phrase := range map[string]string{
		"orderby: {title: ASC, date: DESC}":                                      "orderby: [{date: DESC}, {title: ASC}]",
		"orderby: [{title: ASC, date: DESC}]":                                    "orderby[0] must be a map with one key",
		"orderby: [{title: ASC}, date]":                                          "orderby[1] must be a map with one key",
		"orderby: [{title: ASC}, {title: DESC}]":                                 "twice",
		"orderby: [{title: }]":                                                   "no direction",
		"{orderby: post__in, post__in: {first: 9, another: 3}}":                  "write a list",
		"{orderby: meta_value_num, meta_query: {z: {key: a}, x: {key: b}}}":      "which clause of meta_query is first",
		"{orderby: [{a: ASC}], meta_query: [{z: {key: a}, '0': {key: b}}]}":      "which clause of meta_query is first",
		"meta_query: [{key: _featured, value: yes}]":                             `"meta_query[0].value" is the boolean true`,
		"tax_query: [{taxonomy: post_tag, field: slug, terms: [se, no]}]":        `"tax_query[0].terms[1]" is the boolean false`,
		"product_cat: off":                                                       "is the boolean false",
		"meta_query:\n  - key: a\n    compare: >\n    value: 1":                  "put the operator in quotes",
		"meta_query:\n  - key: a\n    compare: !=\n    value: 1":                 "put the operator in quotes",
		"meta_query:\n  - key: color\n    value: #fff":                           "is null, which kubectl apply drops",
		"date_query:\n  - year: 2020\n    compare: >":                            "put the operator in quotes",
		"orderby: {title: }":                                                     "is null",
		"meta_value: 12345678901234567890":                                       "too large a number",
		"meta_query: " + strings.Repeat("[", 40) + strings.Repeat("]", 40):       "nested more than 32 deep",
		"post__in: [" + strings.Repeat("1234567,", maxArgsBytes/8) + "12345678]": "the limit is",
	} {
		wantRefusal(t, "args:\n  "+args, "spec.args", phrase)
	}
}

func TestYAMLArgsKeyIgnoresKeyOrderButNotSortOrder(t *testing.T) {
	titleFirst := mustCompile(t, "args: {post_type: post, orderby: [{title: ASC}, {date: DESC}]}").RedisKey
	if !strings.HasPrefix(titleFirst, "wp:distributed_queries:keepwarm_") {
		t.Errorf("the key is %s", titleFirst)
	}
	if got := mustCompile(t, "args: {orderby: [{title: ASC}, {date: DESC}], post_type: post, s: null}").RedisKey; got != titleFirst {
		t.Errorf("the same args have the keys %s and %s", got, titleFirst)
	}
	if mustCompile(t, "args: {post_type: post, orderby: [{date: DESC}, {title: ASC}]}").RedisKey == titleFirst {
		t.Error("two sort orders share a key")
	}
}
