package database_test

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/keepwarm/keepwarm/internal/database"
)

func TestParseSelectRefuses(t *testing.T) {
	for query, mention := range map[string]string{
		"":                                       "SELECT",
		"-- nothing\n;":                          "SELECT",
		"SHOW TABLES":                            "SELECT",
		"SELECT 1;\nSELECT 2":                    "one statement",
		"WITH a AS (SELECT 1) DELETE FROM t":     "DELETE",
		"WITH a AS (SELECT 1) UPDATE t SET x=1":  "UPDATE",
		"SELECT 1\ninto outfile 'x'":             "line 2: INTO",
		"SELECT 1 àINTO @a":                      "no-break space",
		"SELECT t.àINTO @a":                      "no-break space",
		"SELECT\u00a01":                          `"SELECT\u00a01" holds a no-break space`,
		"SELECT 1.0INTO @a":                      "INTO",
		"SELECT 1e1INTO @a":                      "INTO",
		"SELECT 1.INTO @a":                       "INTO",
		"SELECT .1INTO @a":                       "INTO",
		"SELECT 1--1 INTO @a":                    "INTO",
		"SELECT '\\\\' INTO @a -- '":             "INTO",
		"SELECT `\\` INTO @a -- `":               "INTO",
		"SELECT 1 /* /* */ INTO @a -- */":        "INTO",
		"SELECT \\NINTO @a":                      "backslash",
		"SELECT * FROM t FOR/**/UPDATE":          "locking",
		"SELECT * FROM t FOR SHARE NOWAIT":       "locking",
		"SELECT * FROM t LOCK IN SHARE MODE":     "locking",
		"SELECT load_file ('x')":                 "LOAD_FILE",
		"SELECT `load_file`('x')":                "LOAD_FILE",
		"SELECT RELEASE_ALL_LOCKS()":             "locks",
		"SELECT GET_LOCK('a', 1)":                "locks",
		"SELECT FOUND_ROWS()":                    "COUNT(*)",
		"SELECT @n := @n + 1":                    "ROW_NUMBER",
		"SELECT 1 /*!50000 , 2 */":               "/*!",
		"SELECT 1 /*M! , 2 */":                   "/*!",
		"SELECT /*+ max_execution_time(0) */ 1":  "MAX_EXECUTION_TIME",
		"SELECT /*+ SET_VAR(sql_mode='') */ 1":   "SET_VAR",
		"SELECT * FROM t LIMIT ROWS EXAMINED 10": "EXAMINED",
		"SELECT 'open":                           "never closed",
		"SELECT 1 /* open":                       "never closed",
		"SELECT 1 #\x00\n":                       "NUL",
		"SELECT * FROM {$wpdb->posts}":           "PHP variable",
		"SELECT * FROM { OJ a JOIN b ON 1 }":     "braces",
		"SELECT * FROM $wpdb->posts":             "PHP variable",
		"SELECT * FROM t WHERE a = %s":           "write ?",
		"SELECT * FROM t LIMIT %d":               "write ?",
		"SELECT ?, '?'":                          "1 ? marks",
	} {
		if _, err := database.ParseSelect(query, nil); !errors.Is(err, database.ErrRejected) || !strings.Contains(err.Error(), mention) {
			t.Errorf("%q: got %v, want a mention of %q", query, err, mention)
		}
	}
	for _, param := range []any{[]any{1}, map[string]any{}, math.NaN(), json.Number("1 OR 1")} {
		if _, err := database.ParseSelect("SELECT ?", []any{param}); !errors.Is(err, database.ErrRejected) {
			t.Errorf("%v: got %v", param, err)
		}
	}
}

func TestParseSelectBinds(t *testing.T) {
	for _, c := range []struct {
		query  string
		params []any
		want   string
	}{
		{"\ufeff/* lead */ select 1 -- why; not?\r\n;; # end", nil, "select 1"},
		{"(SELECT 'INTO', t.into, `for` FROM t) UNION (SELECT REPLACE(a, ';', ''), id%d, 3)", nil, ""},
		{"SELECT 'à' AS `voilà`, 1 AS été", nil, ""},
		{"SELECT /*+ NO_INDEX(t) */ a /* ? */ FROM t", nil, ""},
		{"SELECT ?, ?, ?, ?, ?, ?", []any{nil, true, "it's", int64(-3), 1.5, json.Number("1.50")}, "SELECT NULL, 1, 'it''s', -3, 1.5, 1.50"},
		{"SELECT x?, ?e3, 'a'? LIMIT?", []any{"41", 1, "b", 2}, "SELECT x '41', 1 e3, 'a' 'b' LIMIT 2"},
	} {
		if c.want == "" {
			c.want = c.query
		}
		if got, err := database.ParseSelect(c.query, c.params); err != nil || got.Text != c.want {
			t.Errorf("%q: got %q, %v", c.query, got.Text, err)
		}
	}
}

func TestParseSelectFindsTables(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT 1 FROM DUAL": "",
		"SELECT COUNT(*) FROM a x, `b c` AS y, db . d WHERE id IN (1, 2) ORDER BY p, q":                       "a,b c,db.d",
		"SELECT * FROM a LEFT JOIN (b, c JOIN d USING (i, j)) ON IF(p, q, r), e STRAIGHT_JOIN f":              "a,b,c,d,e,f",
		"SELECT STRAIGHT_JOIN p, (SELECT MAX(q) FROM b) FROM (SELECT * FROM a) AS x (i), c LIMIT 1, 2":        "a,b,c",
		"SELECT * FROM a USE INDEX FOR ORDER BY (i), b FORCE KEY FOR JOIN (j), c":                             "a,b,c",
		"SELECT EXTRACT(YEAR FROM p), TRIM(BOTH 'x' FROM q), CAST(r AS DECIMAL(5, 2)) FROM a":                 "a",
		"SELECT p FROM a WHERE EXISTS (SELECT 1 FROM b) UNION ALL TABLE c":                                    "a,b,c",
		"SELECT * FROM a, LATERAL (SELECT * FROM b) x, JSON_TABLE(p, '$' COLUMNS (i INT PATH '$')) j, c":      "a,b,c",
		"WITH x (i) AS (SELECT * FROM a), y AS (SELECT * FROM x) SELECT * FROM y, b":                          "a,b",
		"WITH RECURSIVE x AS (SELECT 1 FROM a UNION SELECT 1 FROM x) SELECT * FROM x":                         "a",
		"WITH a AS (SELECT * FROM a) SELECT * FROM a":                                                         "a",
		"SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a) x, a":                                           "a",
		"SELECT p, ROW_NUMBER() OVER (PARTITION BY q, r) FROM a GROUP BY p WITH ROLLUP UNION SELECT * FROM b": "a,b",
		"SELECT price_of(id) FROM a":  "a, and unknown",
		"SELECT shop.left(id) FROM a": "a, and unknown",
	} {
		parsed, err := database.ParseSelect(query, nil)
		got := strings.Join(parsed.Tables, ",")
		if !parsed.TablesKnown {
			got += ", and unknown"
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", query, err, diff)
		}
	}
}

// The guard is only as good as its agreement with the server on where strings and comments end.
func TestTheServerFindsNoINTOThatTheGuardMissed(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
			"'", `"`, "`", `\`, "/*", "/*+", "*/", "--", "#", " ", "\n", "\r", "\t", "1", ".", "e", "a", "-", "@", "\xc3",
		}), 0, 4)
		rapid.Check(s.T, func(t *rapid.T) {
			for range 20 {
				query := "SELECT 1" + strings.Join(pieces.Draw(t, "before"), "") + "INTO @a " + strings.Join(pieces.Draw(t, "after"), "")
				if parsed, err := database.ParseSelect(query, nil); err == nil {
					if result, err := s.try(parsed.Text); err == nil && len(result.Columns) == 0 {
						t.Fatalf("%q ran as SELECT INTO", query)
					}
				}
			}
		})
	})
}
