package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/php"
	"github.com/keepwarm/keepwarm/internal/wpquery"
)

// recording is a file of WordPress's answers on one site, by case.
type recording struct {
	WordPress string
	At        time.Time
	Answers   map[string]Answer
}

func recordingPath(blog string) string { return "testdata/" + blog + ".answers.json" }

func readRecording(t *testing.T, blog string) (recorded recording) {
	t.Helper()
	file, err := os.ReadFile(recordingPath(blog))
	if err == nil {
		err = json.Unmarshal(file, &recorded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return recorded
}

// recordedCases are all the written ones and some generated. Each random one brings a twin that lists all its matches.
func recordedCases(t *testing.T) []Case {
	t.Helper()
	cases := mustCases(t, "queries", "everyday", "variety", "sites", "adverse", "edges")
	for _, c := range cases {
		if c.Has("random") {
			cases = append(cases, allMatchesOf(c))
		}
	}
	return append(cases, Generated(1, 250)...)
}

func allMatchesOf(c Case) Case {
	return Case{ID: c.ID + "/all", Args: With(c.Args, "orderby", "ID", "nopaging", true), Ignore: c.Ignore}
}

func TestRecordedAnswers(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		for name, load := range blogs {
			t.Run(name, func(t *testing.T) {
				recorded := readRecording(t, name)
				b := load(t, s)
				for _, c := range recordedCases(t) {
					want, ok := recorded.Answers[c.ID]
					if !ok && c.Refused == "" {
						t.Fatalf("%s has no recorded answer: run make record", c.ID)
					}
					if err := b.check(t, c, want, recorded.At); err != nil {
						t.Errorf("%s: %v", c.ID, err)
					}
				}
			})
		}
	})
}

// check compares our answer with WordPress's, for the object cache and for the plugin.
func (b blog) check(t *testing.T, c Case, want Answer, now time.Time) error {
	t.Helper()
	got, err := b.run(t, c, wpquery.Options{Now: now})
	switch {
	case c.Refused != "":
		if err == nil || !strings.Contains(err.Error(), c.Refused) {
			return fmt.Errorf("got %w, want a refusal with %q", err, c.Refused)
		}
		return nil
	case want.TooSlow:
		return err
	case want.Error != "":
		if err == nil {
			return fmt.Errorf("answered, though WordPress fails: %s\n%s", want.Error, want.SQL)
		}
		return nil
	case err != nil:
		return err
	case c.Has("random"):
		all, err := b.run(t, allMatchesOf(c), wpquery.Options{Now: now})
		stray := func(id int64) bool { return !slices.Contains(all.IDs, id) }
		// A sticky post that is drawn is not added again.
		if err != nil || len(got.IDs) < want.Posts-2 || len(got.IDs) > want.Posts+2 || slices.ContainsFunc(got.IDs, stray) {
			return fmt.Errorf("got %v, want about %d of %v (%w)", got.IDs, want.Posts, all.IDs, err)
		}
	case !slices.Contains(want.Digests, Digest(php.Serialize(got.Posts))):
		return fmt.Errorf("the bytes differ\n got %d posts %v\nwant %d posts %v\nours: %s\nWordPress's: %s",
			len(got.IDs), got.IDs[:min(len(got.IDs), 40)], want.Posts, want.IDs, strings.Join(got.SQL, "\n      "), want.SQL)
	}
	counted, err := b.run(t, c, wpquery.Options{Now: now, ForPlugin: true})
	if err != nil || counted.Found != want.Found || counted.MaxPages != want.Pages {
		return fmt.Errorf("got %d posts on %d pages, want %d on %d (%w)\n%s", counted.Found, counted.MaxPages, want.Found, want.Pages, err, want.SQL)
	}
	return nil
}
