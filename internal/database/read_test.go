package database_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/stack"
)

func TestCellsKeepTheServersSpelling(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		s.exec(`CREATE TABLE %[1]s.kinds (a DOUBLE, b FLOAT(6,2), c INT(3) ZEROFILL, d DECIMAL(5,2), e BIGINT UNSIGNED, f YEAR, g DATETIME, h INT, i TEXT);
			INSERT IGNORE INTO %[1]s.kinds VALUES (1e20, 1.5, 7, 1.5, 18446744073709551615, 0, 0, NULL, '')`)
		want := []string{"1e20", "1.50", "007", "1.50", "18446744073709551615", "0000", "0000-00-00 00:00:00", "<null>", ""}
		for range 2 { // the second time on a connection that has been used
			if diff := cmp.Diff(want, s.row("SELECT * FROM kinds")); diff != "" {
				s.Error(diff)
			}
		}
		result, _ := s.try("SELECT a, d, e AS big FROM kinds")
		if diff := cmp.Diff([]database.Column{{Name: "a", Type: "DOUBLE"}, {Name: "d", Type: "DECIMAL"}, {Name: "big", Type: "BIGINT"}}, result.Columns); diff != "" {
			s.Error(diff)
		}
	})
}

func TestSessionIsWordPresss(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		got := s.row(`SELECT @@collation_connection, @@character_set_results, "text", label FROM items GROUP BY id > 0`)
		if diff := cmp.Diff([]string{"utf8mb4_unicode_520_ci", "utf8mb4", "text", "private text"}, got); diff != "" {
			s.Error(diff)
		}
		if modes := s.row("SELECT @@sql_mode")[0]; strings.Contains(modes, "STRICT") || !strings.Contains(modes, "PIPES_AS_CONCAT") {
			s.Errorf("sql_mode is %s", modes)
		}
	})
}

func TestQuotedTextStaysText(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		pieces := rapid.SampledFrom([]string{"'", `"`, `\`, "`", "\x00", "\n", "\r", "\x1a", "%", "_", "?", "-- ", "/*", "*/", ";", "a", "日", "😀"})
		rapid.Check(s.T, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
			parsed, err := database.ParseSelect("SELECT HEX(?), HEX("+database.Quote(text)+")", []any{text})
			if err != nil {
				t.Fatal(err)
			}
			want := strings.ToUpper(hex.EncodeToString([]byte(text)))
			if got := s.row(parsed.Text); got[0] != want || got[1] != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		})
		result, err := s.try("SELECT 1 AS " + database.QuoteName("a`, 2 AS `b"))
		if err != nil || result.Columns[0].Name != "a`, 2 AS `b" {
			s.Errorf("got %v, %v", result.Columns, err)
		}
	})
}

func TestReadSeesOneSnapshotAndTheNextANewOne(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		for round := range 3 {
			var counts []string
			err := s.pool.Read(s.Context(), s.limits(time.Minute, 1), func(ctx context.Context, q database.Querier) error {
				for range 2 {
					result, err := q.Query(ctx, "SELECT COUNT(*) FROM items")
					if err != nil {
						return err
					}
					counts = append(counts, result.Rows[0][0].String)
					s.exec("INSERT IGNORE INTO %s.items VALUES (" + strconv.Itoa(10+round) + ", '')")
				}
				return nil
			})
			if want := strconv.Itoa(3 + round); err != nil || counts[0] != want || counts[1] != want {
				s.Fatalf("round %d: got %v, %v", round, counts, err)
			}
		}
	})
}

func TestFoundRowsSurvivesAChangeOfTheLimit(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		if got := s.row("SELECT SQL_CALC_FOUND_ROWS id, SLEEP(0.15) FROM items LIMIT 1", "SELECT FOUND_ROWS()"); got[0] != "3" {
			s.Errorf("FOUND_ROWS() is %s", got[0])
		}
	})
}

func TestReadsCannotWriteEvenWithTheGrant(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		s.exec(`GRANT ALL ON %[1]s.* TO user_%[1]s;
			CREATE FUNCTION %[1]s.wipe() RETURNS INT DETERMINISTIC BEGIN DELETE FROM items; RETURN 1; END`)
		for _, statement := range []string{"SELECT wipe()", "DELETE FROM items", "DROP TABLE items", "SELECT 1; DELETE FROM items"} {
			if _, err := s.try(statement); !errors.Is(err, database.ErrRejected) {
				s.Errorf("%s: got %v", statement, err)
			}
		}
		if got := s.row("SELECT COUNT(*) FROM items")[0]; got != "3" {
			s.Errorf("%s rows are left", got)
		}
	})
}

func TestAReadCostsThreeCommandsBesidesItsOwn(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		questions := func() int {
			result, err := run(s.Context(), s.pool, s.limits(time.Hour, 1), "SHOW SESSION STATUS LIKE 'Questions'")
			if err != nil {
				s.Fatal(err)
			}
			count, _ := strconv.Atoi(result.Rows[0][1].String)
			return count
		}
		// One comes before the statement, and two after Read has returned.
		stack.Eventually(s, patience, func() error {
			if first, second := questions(), questions(); second-first != 4 {
				return errors.New("a read took " + strconv.Itoa(second-first) + " commands")
			}
			return nil
		})
	})
}

func TestReadsWithDifferentTimeoutsKeepToTheirOwnSessions(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		// Taken together, so that there are two.
		short, long := s.limits(time.Minute, 0), s.limits(time.Hour, 0)
		releaseShort, releaseLong := s.hold(s.pool, short), s.hold(s.pool, long)
		releaseShort()
		releaseLong()
		sets := func(limits database.Limits) string {
			time.Sleep(10 * time.Millisecond) // for the last read's session to come back, or else this try fails
			result, err := run(s.Context(), s.pool, limits, "SHOW SESSION STATUS LIKE 'Com_set_option'")
			if err != nil {
				s.Fatal(err)
			}
			return result.Rows[0][1].String
		}
		stack.Eventually(s, patience, func() error {
			first := sets(long)
			for range 10 {
				if sets(short); sets(long) != first {
					return errors.New("the time limit is set again for each read")
				}
			}
			return nil
		})
	})
}

func TestErrorsAreSortedAndGiveNothingAway(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		check := func(err, kind error, mention string) {
			s.Helper()
			if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), mention) {
				s.Fatalf("got %v, want %v with %q", err, kind, mention)
			}
			for _, secret := range []string{"private", "user_", password} {
				if strings.Contains(err.Error(), secret) {
					s.Errorf("%q shows %q", err, secret)
				}
			}
		}
		failure := func(statement string) error { _, err := s.try(statement); return err }
		check(failure("SELECT nothing FROM items"), database.ErrRejected, "nothing")
		check(failure("SELECT * FROM missing"), database.ErrRejected, "missing")
		check(failure("SELECT FROM"), database.ErrRejected, "syntax")
		check(failure("SELECT * FROM mysql.user"), database.ErrRejected, "denied")
		check(failure("SELECT EXTRACTVALUE('<a/>', CONCAT('~', label)) FROM items"), nil, "1105")
		check(s.pool.Ping(s.Context(), "elsewhere"), database.ErrAccessDenied, "elsewhere")

		wrong := s.login(s.server.Addr)
		wrong.Password += "!"
		check(s.openAs(wrong).Ping(s.Context(), s.name), database.ErrAccessDenied, "1045")
		proxy, pool := s.proxied()
		proxy.Refuse()
		check(pool.Ping(s.Context(), s.name), database.ErrUnavailable, "unavailable")

		check(failure("SELECT 1 -- "+strings.Repeat("x", maxPacket)), database.ErrRejected, "max_allowed_packet")

		ping := func() error { return s.open(s.server.Addr).Ping(s.Context(), s.name) }
		s.exec("ALTER USER user_%s WITH MAX_QUERIES_PER_HOUR 1")
		check(ping(), database.ErrUnavailable, "1226")

		// As mysql_native_password is after an upgrade to MySQL 8.4.
		unloadPlugin := "UPDATE mysql.user SET plugin = 'unloaded'"
		if s.server.Flavor == database.MariaDB {
			unloadPlugin = "UPDATE mysql.global_priv SET Priv = JSON_SET(Priv, '$.plugin', 'unloaded')"
		}
		s.exec(unloadPlugin + " WHERE User = 'user_%s'; FLUSH PRIVILEGES")
		check(ping(), database.ErrAccessDenied, "is not loaded")
	})
}

func TestOversizedResultsAreRefused(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		const many = "items a, items b, items c, items d, items e, items f"
		for name, statements := range map[string][]string{
			"rows":             {"SELECT 1 FROM " + many + ", (SELECT 1 FROM " + many + ") g"},
			"bytes":            {"SELECT REPEAT('x', 1000000) FROM " + many},
			"one row":          {"SELECT " + strings.Repeat("REPEAT('x', 15000000), ", 5) + "1"},
			"over the results": {"SELECT REPEAT('x', 15000000) FROM items", "SELECT REPEAT('x', 15000000) FROM items"},
		} {
			if _, err := s.try(statements...); !errors.Is(err, database.ErrRejected) {
				s.Errorf("%s: got %v", name, err)
			}
		}
		s.row("SELECT 1")
	})
}

func TestTLSIsVerified(t *testing.T) {
	onBothFlavors(t, func(s *site) {
		server := s.login(s.server.Addr)
		server.TLS = certificates.ClientConfig()
		s.pool = s.openAs(server)
		if s.row("SHOW SESSION STATUS LIKE 'Ssl_cipher'")[1] == "" {
			s.Error("the connection is not encrypted")
		}
		server.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		if err := s.openAs(server).Ping(s.Context(), s.name); !errors.Is(err, database.ErrUnavailable) || !strings.Contains(err.Error(), "certificate") {
			s.Errorf("with an unknown authority: %v", err)
		}
	})
}
