//go:build wordpress

package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/site"
)

func TestLiveAnswers(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		for name, load := range blogs {
			t.Run(name, func(t *testing.T) {
				b := load(t, s)
				b.compareLive(t, b.judge(t), append(recordedCases(t), Generated(2, 250)...))
			})
		}
	})
}

func TestLiveAnswersInLatin1(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		pool, err := database.Open(database.Server{Address: s.Addr, Username: "root", Latin1: true})
		if err != nil {
			t.Fatal(err)
		}
		defer pool.Close()
		old := server{MySQL: s.MySQL, name: s.name, pool: pool}
		b := old.load(t, site.Options{Database: "old", Scale: 0.02})
		b.charset = "latin1"
		for _, table := range []string{"posts", "postmeta", "terms", "term_taxonomy", "options", "users"} {
			b.exec(t, "SET sql_mode = ''; ALTER TABLE wp_"+table+" CONVERT TO CHARACTER SET latin1; SET sql_mode = DEFAULT")
		}
		b.exec(t, fmt.Sprintf("UPDATE wp_posts SET post_title = CONCAT(_latin1 x'%x', ID) WHERE ID %% 3 = 0", "東京 café "))
		judge := b.judge(t)
		b.compareLive(t, judge, append(mustCases(t, "everyday"), caseOf(t, `{"s": "東京"}`), caseOf(t, `{"s": "café", "orderby": "title"}`)))
	})
}

// TestRecordAnswers rewrites the recordings if KEEPWARM_RECORD is set, and else checks that they are of the right WordPress.
func TestRecordAnswers(t *testing.T) {
	for name, load := range blogs {
		t.Run(name, func(t *testing.T) {
			if os.Getenv("KEEPWARM_RECORD") != "" {
				record(t, name, load(t, servers[0]))
			}
			if recorded := readRecording(t, name); isOld(recorded.WordPress) {
				t.Errorf("the answers are those of WordPress %s", recorded.WordPress)
			}
		})
	}
}

func record(t *testing.T, name string, b blog) {
	t.Helper()
	judge := b.judge(t)
	if isOld(judge.Version) {
		t.Fatalf("this is WordPress %s: point WP_DIR at 7.1 or later to record", judge.Version)
	}
	recorded := recording{WordPress: judge.Version, At: time.Now().Truncate(time.Second), Answers: map[string]Answer{}}
	for _, c := range slices.DeleteFunc(recordedCases(t), func(c Case) bool { return c.Refused != "" }) {
		answer, err := judge.Answer(c.Args)
		if err != nil {
			t.Fatal(err)
		}
		answer.IDs, answer.SQL = nil, ""
		answer.Error, _, _ = strings.Cut(answer.Error, ":")
		recorded.Answers[c.ID] = answer
	}
	file, err := json.Marshal(recorded)
	if err == nil {
		err = os.WriteFile(recordingPath(name), append(bytes.ReplaceAll(file, []byte(`},"`), []byte("},\n\"")), '\n'), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
