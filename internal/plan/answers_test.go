package plan

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
)

// phpAnswer is what testdata/answers.php prints for a case: wp_cache_get()'s key, and digests of the value.
type phpAnswer struct {
	Key      string `json:"key"`
	PHP      string `json:"php"`
	Igbinary string `json:"igbinary"`
}

func answerCases(t *testing.T) map[string]*v1alpha1.CachedQuerySpec {
	cases := map[string]*v1alpha1.CachedQuerySpec{}
	for name, args := range map[string]string{
		"new products":   newProducts,
		"with stickies":  `['posts_per_page' => 3]`,
		"ids":            `['post_type' => 'event', 'fields' => 'ids', 'posts_per_page' => 5.0]`,
		"ids and parent": `['post_type' => 'page', 'fields' => 'id=>parent']`,
		"protected":      `['post_type' => 'note']`,
		"no posts":       `['name' => 'nothing-has-this-name']`,
		"query string":   `'post_type=event&posts_per_page=2'`,
	} {
		cases[name] = specOf(t, fmt.Sprintf("phpArgs: %q", args))
	}
	for name, sql := range map[string]string{
		"each kind":      `query: SELECT * FROM kinds ORDER BY id`,
		"bits in a sum":  `query: "SELECT MAX(flags), MIN(flags), flags + 0 AS n, IFNULL(flags, 0) AS i FROM kinds WHERE id = 1"`,
		"no rows":        `query: SELECT id FROM kinds WHERE id < 0`,
		"empty and null": `query: "SELECT '' AS a, 'x' AS b UNION ALL SELECT NULL, '' UNION ALL SELECT '0', 'i:5;'"`,
		"odd names":      "query: \"SELECT 1 AS a, 2 AS `7`, 3 AS a, 4 AS `07`, 1 + 1, 5 AS A\"",
		"params":         `query: "SELECT ? AS text, label FROM kinds WHERE id = ?", params: ["it's \\ \"50\" ?", 1]`,
	} {
		for shape := range strings.FieldsSeq("Rows AssocRows Row Column Value") {
			cases[name+" as "+shape] = specOf(t, fmt.Sprintf("{key: k, group: g, sql: {%s, shape: %s}}", sql, shape))
		}
	}
	return cases
}

func checkAnswers(t *testing.T, s *server, answers map[string]phpAnswer) {
	for name, spec := range answerCases(t) {
		want := answers[name]
		// WP Redis serializes every value, where Redis Object Cache stores a string bare.
		plain := mustCompileAt(t, spec, noon, wpRedis)
		if !strings.HasSuffix(plain.RedisKey, ":"+want.Key) {
			t.Errorf("%s: the key is %s, and WordPress's is %s", name, plain.RedisKey, want.Key)
		}
		for digest, p := range map[string]*Plan{want.PHP: plain, want.Igbinary: mustCompileAt(t, spec, noon, igbinary)} {
			if value := s.build(t, p).Value; fmt.Sprintf("%x", md5.Sum(value)) != digest {
				t.Errorf("%s: the %s value differs from WordPress's: %.300q", name, p.site.Serializer, value)
			}
		}
	}
}

// recordedFile is for a subtest of onEachServer.
func recordedFile(t *testing.T) string {
	return "testdata/answers-" + strings.ToLower(path.Base(t.Name())) + ".json"
}

func TestValuesAreWordPresssRecordedBytes(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		var answers map[string]phpAnswer
		recorded, err := os.ReadFile(recordedFile(t))
		if err == nil {
			err = json.Unmarshal(recorded, &answers)
		}
		if err != nil {
			t.Fatal(err)
		}
		checkAnswers(t, s, answers)
	})
}
