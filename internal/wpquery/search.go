package wpquery

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keepwarm/keepwarm/internal/php"
)

// WordPress's own limits on a search.
const (
	maxSearchBytes  = 1600
	maxSearchTerms  = 9
	maxRankingTerms = 6
)

var (
	searchColumns = []string{"post_title", "post_excerpt", "post_content"}
	searchWord    = regexp.MustCompile(`"[^"]*"?|[^\t ",+]+`)
	oneLetter     = regexp.MustCompile(`^[a-zA-Z-]$`)
	exclusion     = regexp.MustCompile(`(?:\s|^)-`)

	englishStopwords = strings.Fields("about an are as at be by com for from how in is it of on or that the this to was what when where who will with www")
)

// search is the arg s and its companions.
type search struct {
	text    string
	columns []string
	exact   bool
	// words counts the words as typed, and terms are those that remain to be looked for.
	words int
	terms []string
	// byLanguage is true if the terms rest on English stopwords, for want of the site's own.
	byLanguage bool
}

func (a *args) search() *search {
	text := php.ToString(a.scalar("s"))
	if text == "" || len(text) > maxSearchBytes {
		return nil
	}
	s := &search{text: strings.NewReplacer("\r", "", "\n", "").Replace(stripslashes(text)), exact: a.has("exact"), words: 1}
	if words := searchWord.FindAllString(s.text, -1); !a.has("sentence") && len(words) > 0 {
		stopwords := a.site.stopwords
		if len(stopwords) == 0 {
			stopwords, s.byLanguage = englishStopwords, len(words) > 1
		}
		s.words, s.terms = len(words), searchTerms(words, stopwords)
	}
	if len(s.terms) == 0 || len(s.terms) > maxSearchTerms {
		s.terms = []string{s.text}
	}
	asked := mapped(a.list("search_columns"), php.ToString)
	s.columns = slices.DeleteFunc(slices.Clone(searchColumns), func(column string) bool { return !slices.Contains(asked, column) })
	if len(s.columns) == 0 {
		s.columns = searchColumns
	}
	return s
}

func searchTerms(words, stopwords []string) (terms []string) {
	for _, word := range words {
		padding := `"' `
		if len(word) > 2 && word[0] == '"' && word[len(word)-1] == '"' {
			padding = `"'`
		}
		word = strings.Trim(word, padding)
		if php.ToBool(word) && !oneLetter.MatchString(word) && !slices.Contains(stopwords, strings.ToLower(word)) {
			terms = append(terms, word)
		}
	}
	return terms
}

func like(column, operator, pattern string) condition {
	return &columnTest{text: fmt.Sprintf("p.%s %s %s", column, operator, pattern), columns: []string{column}, cost: likeCost(column), rare: true}
}

func likeCost(columns ...string) float64 {
	if slices.Contains(columns, "post_content") {
		return longTextCost
	}
	return shortTextCost
}

func (s *search) condition() condition {
	if s == nil {
		return nil
	}
	var tests []condition
	cost := likeCost(s.columns...)
	for _, term := range s.terms {
		term, excluded := strings.CutPrefix(term, "-")
		pattern, operator := containing(term), "LIKE"
		if s.exact {
			pattern = literal(escapeLike.Replace(term))
		}
		if excluded {
			// An excluded term may well settle most posts within their first words.
			operator, cost = "NOT LIKE", min(cost, postLookupCost)
		}
		tests = append(tests, combine(!excluded, mapped(s.columns, func(column string) condition { return like(column, operator, pattern) })))
	}
	tests = append(tests, compared("post_password", "= ''"))
	// One test keeps the terms in the order typed, since nothing tells which is rare.
	return &columnTest{text: allOf(tests...).sql(), columns: append([]string{"post_password"}, s.columns...), cost: cost, rare: true}
}

// inTitle returns a test of the title for each term that counts towards relevance.
func (s *search) inTitle() (tests []condition) {
	for _, term := range s.terms {
		if !s.exact && !strings.HasPrefix(term, "-") {
			tests = append(tests, like("post_title", "LIKE", containing(term)))
		}
	}
	return tests
}

// ranks returns the grades of relevance, best first. A post has the first that it passes.
func (s *search) ranks() (ranks []condition) {
	inTitle := s.inTitle()
	if s.words == 1 {
		return inTitle
	}
	whole := func(column string) {
		if !exclusion.MatchString(s.text) {
			ranks = append(ranks, like(column, "LIKE", containing(s.text)))
		}
	}
	whole("post_title")
	if len(inTitle) <= maxRankingTerms {
		ranks = append(ranks, allOf(inTitle...))
		if len(inTitle) > 1 {
			ranks = append(ranks, anyOf(inTitle...))
		}
	}
	whole("post_excerpt")
	whole("post_content")
	return ranks
}
