package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes args as JSON, from values that the test sites have and the slips that people make.
type generator struct{ *rand.Rand }

// Generated returns the first cases of the seed. WordPress fails on some of them.
func Generated(seed uint64, count int) []Case {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	cases := make([]Case, count)
	for at := range cases {
		args, err := FromJSON(g.args())
		if err != nil {
			panic(err) // Only this file can be at fault.
		}
		cases[at] = Case{File: "generated", ID: fmt.Sprintf("generated/%d/%d", seed, at), Args: args}
	}
	return cases
}

// pick returns one of the choices, which are separated by " |". Single quotes become JSON's.
func (g generator) pick(choices string) string {
	all := strings.Split(choices, " |")
	return strings.ReplaceAll(strings.TrimSpace(all[g.IntN(len(all))]), "'", `"`)
}

// object collects the members of a JSON object.
type object struct {
	generator
	members []string
}

// maybe adds the member in that percentage of the cases.
func (o *object) maybe(percent int, name, choices string) {
	if o.IntN(100) < percent {
		o.members = append(o.members, fmt.Sprintf("%q:%s", name, o.pick(choices)))
	}
}

func (o *object) String() string { return "{" + strings.Join(o.members, ",") + "}" }

func (g generator) args() string {
	o := &object{generator: g}
	shop := g.IntN(3) == 0
	if shop {
		o.maybe(90, "post_type", "'product' | 'product' | ['product'] | 'Product' | ['event','product'] | 'any'")
	} else {
		o.maybe(40, "post_type", "'post' | 'any' | ['post','page'] | ['post','attachment'] | 'page' | '' | [] | 'attachment' | null")
	}
	o.maybe(25, "post_status", "'publish' | 'any' | ['publish','private'] | 'draft, pending' | 'inherit' | ['any','trash'] | ['Publish','future'] | ''")
	o.maybe(5, "perm", "'readable' | 'editable' | true")
	o.maybe(50, "posts_per_page", "1 | 3 | '5' | 25 | -1 | '-1' | 0 | -4 | 2.9 | '8 posts' | 100")
	o.maybe(15, "paged", "1 | 2 | '3' | 0 | -2 | ''")
	o.maybe(8, "offset", "0 | 3 | '11' | -2 | 'x' | null")
	o.maybe(3, "showposts", "4 | '2' | 0")
	o.maybe(3, "nopaging", "true | 1 | false | '0'")
	o.maybe(3, "posts_per_archive_page", "2 | -1 | 0 | ''")
	o.maybe(40, "fields", "'ids' | 'ids' | 'id=>parent' | 'all' | 'title'")
	o.maybe(20, "ignore_sticky_posts", "true | 1 | 0 | 'false'")
	o.maybe(20, "no_found_rows", "true | 0")
	families := []func(*object, bool){g.identity, g.authors, g.terms, g.terms, g.meta, g.meta, g.dates, g.search, g.columns}
	for _, at := range g.Perm(len(families))[:g.IntN(4)] {
		families[at](o, shop)
	}
	o.maybe(35, "order", "'ASC' | 'asc' | 'DESC' | 'up' | '' | 1")
	o.maybe(45, "orderby", `'date' | 'title' | 'ID' | 'modified' | 'name' | 'author date' | 'menu_order title' | 'comment_count' | 'none' | 'parent' |
		'type ID' | 'post__in' | 'meta_value' | 'meta_value_num' | 'meta_value_num' | 'meta_value date' | 'views' | 'id' | 'relevance' | false | [] | ['title'] |
		{'menu_order':'ASC','date':'DESC'} | {'date':'DESC','ID':'ASC'} | {'a':'ASC','b':'DESC'} | {'meta_value_num':'DESC','title':'asc'}`)
	return o.String()
}

func (generator) identity(o *object, _ bool) {
	o.maybe(12, "p", "1001 | '1002' | 1007 | 21001 | 0 | -1 | 44501 | [1001]")
	o.maybe(8, "page_id", "44001 | 44003 | '44021' | 0")
	o.maybe(8, "name", "'post-1001' | ' Product-21001 ' | 'page-44001' | ''")
	o.maybe(8, "pagename", "'page-44001' | 'page-44003' | 'page-44001/page-44021' | 'attachment-44506' | 'post-1001' | 'nothing'")
	o.maybe(4, "attachment_id", "44502 | 44503 | 44508")
	o.maybe(5, "product", "'product-21001' | 'product-21002'")
	o.maybe(35, "post__in", "[1010,1002,'1001',21003,21001,44001,1008,1004] | [] | [0] | [-1011,1012] | {'a':21010,'b':1017} | '1001,1002'")
	o.maybe(35, "post__not_in", "[1001,1500] | ['1008',21001,1017] | [] | null")
	o.maybe(10, "post_name__in", "['post-1012','POST-1011','product-21005'] | [] | 'post-1011'")
	o.maybe(20, "post_parent", "0 | '0' | 44001 | '' | 'x' | 1001")
	o.maybe(10, "post_parent__in", "[0] | [44001,44002,44003]")
	o.maybe(10, "post_parent__not_in", "[0] | [44001]")
}

func (generator) authors(o *object, _ bool) {
	o.maybe(50, "author", "3 | '3,4, 5' | '-3' | '2,-4' | 0 | '0,0' | 'admin' | [3] | 999")
	o.maybe(25, "author__in", "[1,2,'3'] | 7 | [] | '8,9'")
	o.maybe(20, "author__not_in", "[1,2,3,4] | 5 | []")
	o.maybe(20, "author_name", "'author-3' | 'Author 4' | 'people/author-5/' | 'nobody' | ''")
}

func (generator) columns(o *object, _ bool) {
	o.maybe(25, "comment_count", "0 | '12' | {'value':30,'compare':'>='} | {'value':'5','compare':'<>'} | 'many'")
	o.maybe(25, "comment_status", "'open' | 'CLOSED' | ['open'] | ''")
	o.maybe(15, "ping_status", "'open' | 'closed'")
	o.maybe(20, "has_password", "true | false | 0 | null")
	o.maybe(8, "post_password", "'secret' | '' | false")
	o.maybe(20, "menu_order", "0 | '3' | -1 | false | ''")
	o.maybe(10, "post_mime_type", "'image' | 'image/png, video' | ['application/*','*/jpeg'] | '' | '*' | 'image/'")
	o.maybe(5, "title", "'Tied' | ' tied '")
}

func (generator) search(o *object, _ bool) {
	o.maybe(100, "s", `'coffee' | 'CAFE' | 'tokyo garden' | 'the redis is' | '\'night market\' river' | 'w001 -w002' | '-lock' | '東京,guide' | '100%' |
		'a' | '' | 0 | 'w01 w02 w03 w04 w05 w06 w07' | 'w0 w1 w2 w3 w4 w5 w00 w10 w20 w30' | 'it\\\\\u0027s' | 'music+design' | 'tied' | ' ' | ['x']`)
	o.maybe(15, "sentence", "true | 0")
	o.maybe(10, "exact", "true | '0'")
	o.maybe(20, "search_columns", "['post_title'] | 'post_excerpt' | ['post_content','post_name'] | ['guid']")
}

// group returns a group of up to that many clauses.
func (g generator) group(clauses int, clause func() string) string {
	o := &object{generator: g}
	o.maybe(55, "relation", "'OR' | 'OR' | 'or' | 'AND' | 'XOR'")
	for at := 0; clauses > 0; at++ {
		name, size := fmt.Sprint(at), 1+g.IntN(clauses)
		if g.IntN(4) == 0 {
			name = string(rune('a' + at))
		}
		if g.IntN(4) == 0 {
			o.maybe(100, name, g.group(size, clause))
			clauses -= size
		} else {
			o.maybe(100, name, clause())
			clauses--
		}
	}
	return o.String()
}

func (g generator) terms(o *object, shop bool) {
	taxonomies := [][]string{
		{"'category'", "101 | [102,'103'] | [101,111] | '104,105' | [] | 0 | [106,99999]", "'cat-101' | ['cat-102','Cat 103'] | ['cat-104','gone'] | ''", "5101 | [5102,5103]"},
		{"'post_tag'", "201 | [201,202] | [203,204,205] | 99999", "'tag-201' | ['tag-202','Tag 204'] | 'Tag 201' | ['Café','東京']", "[5201,5202]"},
	}
	if shop {
		taxonomies = [][]string{
			{"'product_cat'", "601 | [602,603] | [601,602]", "'pcat-601' | ['Pcat 602','pcat-603']", "5601"},
			{"'product_visibility'", "902 | [901,903]", "'featured' | ['outofstock','featured']", "[5902]"},
		}
		o.maybe(30, "product_cat", "'pcat-601' | 'pcat-602, pcat-603' | 'pcat-601+pcat-602' | ['pcat-604'] | ''")
		o.maybe(15, "product_tag", "'ptag-701' | 'ptag-701,ptag-702'")
	} else {
		o.maybe(20, "cat", "101 | '102,103' | '-101' | '101,-102' | [104,105] | 'news' | 0 | '-0'")
		o.maybe(10, "category_name", "'cat-101' | 'cat-101+cat-102' | 'a/cat-103' | 'cat-104,cat-105'")
		o.maybe(8, "category__in", "[101,102] | 103 | []")
		o.maybe(8, "category__not_in", "[101] | '102'")
		o.maybe(8, "category__and", "[101,102] | [103] | [104,104]")
		o.maybe(12, "tag", "'tag-201' | 'tag-201,tag-202' | 'tag-201+tag-204' | 'Tag 201' | ['tag-205','tag-206']")
		o.maybe(5, "tag_id", "201 | '204' | 'x'")
		o.maybe(6, "tag__in", "[201,210] | 204")
		o.maybe(6, "tag__not_in", "[201,202,203]")
		o.maybe(4, "tag__and", "[201,202] | [201,0]")
		o.maybe(4, "tag_slug__in", "['tag-201','TAG 204']")
		o.maybe(4, "tag_slug__and", "['tag-201','tag-204'] | ['tag-201','Tag 201']")
	}
	o.maybe(65, "tax_query", g.group(1+g.IntN(3), func() string {
		c, taxonomy, field := &object{generator: g}, taxonomies[g.IntN(2)], 1+g.IntN(3)
		c.maybe(97, "taxonomy", taxonomy[0])
		c.maybe(95, "field", []string{"'term_id' | 'term_id' | 'id'", "'slug' | 'slug' | 'name'", "'term_taxonomy_id'"}[field-1])
		c.maybe(97, "terms", taxonomy[field])
		c.maybe(55, "operator", "'IN' | 'in' | 'NOT IN' | 'NOT IN' | 'not in' | 'AND' | 'and' | 'EXISTS' | 'NOT EXISTS' | 'OR'")
		c.maybe(25, "include_children", "false | true | 0")
		return c.String()
	}))
}

func (g generator) meta(o *object, shop bool) {
	keys := [][2]string{
		{"'views'", "100 | '5000' | [10,20000] | '1, 9000' | 0"},
		{"'featured'", "1 | '0' | true | false | [0,1] | '' | null"},
		{"'subtitle' | ' Subtitle'", "'tokyo' | ' coffee ' | 'm' | 'c[ao]'"},
	}
	if shop {
		keys = [][2]string{
			{"'_price' | '_sale_price'", "100 | '250.5' | 99.99 | [50,300] | ''"},
			{"'color'", "'red' | 'BLUE' | ['red','green'] | 'black,white' | ['red'] | []"},
			{"'size' | '_stock_status'", "'M' | 'instock' | ['S','L']"},
		}
	}
	clause := func(c *object, prefix string) {
		key := keys[g.IntN(len(keys))]
		if g.IntN(12) == 0 {
			c.maybe(100, prefix+"key", "'feat' | 'color' | ['views','size'] | 'featured'")
			c.maybe(80, prefix+"compare_key", "'LIKE' | 'NOT LIKE' | '!=' | 'IN' | 'NOT IN' | 'REGEXP' | 'NOT REGEXP' | 'NOT EXISTS' | '>'")
		} else {
			c.maybe(95, prefix+"key", key[0])
		}
		c.maybe(70, prefix+"value", key[1])
		c.maybe(70, prefix+"compare", `'=' | '!=' | '!=' | '>' | '<=' | '>=' | 'LIKE' | 'not like' | 'IN' | 'NOT IN' | 'BETWEEN' | 'NOT BETWEEN' |
			'EXISTS' | 'NOT EXISTS' | 'NOT EXISTS' | '<>'`)
		c.maybe(35, prefix+"type", "'NUMERIC' | 'numeric' | 'DECIMAL(10,2)' | 'DECIMAL' | 'CHAR' | 'BINARY' | 'UNSIGNED' | 'int'")
	}
	clauses := 3
	if g.IntN(5) < 2 {
		clause(o, "meta_")
		clauses--
	}
	o.maybe(clauses*25, "meta_query", g.group(1+g.IntN(clauses), func() string {
		c := &object{generator: g}
		clause(c, "")
		return c.String()
	}))
}

func (g generator) dates(o *object, _ bool) {
	o.maybe(20, "year", "2021 | '2024' | 0 | 2026")
	o.maybe(12, "monthnum", "2 | '12' | 13")
	o.maybe(5, "day", "24 | 31")
	o.maybe(5, "w", "1 | 30")
	o.maybe(5, "hour", "0 | 18 | '7'")
	o.maybe(3, "minute", "0 | 30")
	o.maybe(8, "m", "2022 | '202612' | '2026-12-24' | 2026122418 | '20'")
	clause := func() string {
		c := &object{generator: g}
		c.maybe(35, "after", "'2022' | 2023 | '2021-06' | '2024-02-29' | '2020-05-05 10:30' | 'March 3rd, 2022' | {'year':2023,'month':2} | '3 years ago' | ''")
		c.maybe(35, "before", "'2026' | '2026-12-24' | '2026-12-24 18:00:00' | {'year':2024,'month':2} | {'month':6} | '-6 months' | 'first day of last year'")
		c.maybe(30, "inclusive", "true | 1 | false")
		c.maybe(20, "column", "'post_modified' | 'post_date_gmt' | 'post_modified_gmt' | 'date'")
		c.maybe(35, "compare", "'=' | '!=' | '>' | '<=' | 'IN' | 'NOT IN' | 'BETWEEN' | 'NOT BETWEEN' | 'between'")
		c.maybe(20, "year", "2020 | '2025' | [2021,2023]")
		c.maybe(20, "month", "6 | '02' | [1,3] | [1,5,9] | 0 | 'June'")
		c.maybe(6, "week", "0 | 20 | [10,30]")
		c.maybe(6, "day", "15 | [1,10]")
		c.maybe(6, "dayofweek", "1 | [2,6]")
		c.maybe(4, "dayofweek_iso", "7 | [1,5]")
		c.maybe(4, "dayofyear", "100 | [1,200]")
		c.maybe(12, "hour", "0 | 18 | [9,17]")
		c.maybe(8, "minute", "0 | 30 | 'x'")
		c.maybe(4, "second", "0 | 45")
		return c.String()
	}
	o.maybe(80, "date_query", clause()+" | "+g.group(1+g.IntN(3), clause))
}
