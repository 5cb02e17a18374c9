package changes

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/stack"
)

func (s *site) purgeLogs() {
	s.exec("FLUSH BINARY LOGS")
	stack.Eventually(s, patience, func() error { // a file stays while a dump or the crash recovery needs it
		s.exec("PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
		rows, err := s.db.QueryContext(s.Context(), "SHOW BINARY LOGS")
		if err != nil {
			return err
		}
		defer rows.Close()
		for count := 1; rows.Next(); count++ {
			if count > 1 {
				return errors.New("old logs are left")
			}
		}
		return rows.Err()
	})
}

func TestTheStreamOutlivesOutages(t *testing.T) {
	onOwnServers(t, nil, func(s *site) {
		proxy := stack.ForTest(stack.StartProxy(s.server.Addr))(s.T)
		f := s.follow(func(c *Config) { c.Binlog.Address = proxy.Addr })
		f.Follow("bystander", wholeTable("unwritten"), time.Now())
		f.expect("FLUSH BINARY LOGS; UPDATE options SET value = 'rotated'", "products")

		proxy.Refuse()
		s.exec("UPDATE options SET value = 'unheard'; FLUSH BINARY LOGS")
		proxy.Heal()
		f.expect("", "products")

		proxy.DropAfter(30_000)
		f.expect("BEGIN; INSERT INTO options VALUES ('long', REPEAT('x', 50000)); UPDATE options SET value = 'torn'; COMMIT", "products")

		s.server.Kill()
		if err := s.server.Restart(s.Context()); err != nil {
			s.Fatal(err)
		}
		f.expect("UPDATE options SET value = 'restarted'", "products")

		proxy.Refuse()
		s.exec("UPDATE options SET value = 'purged'")
		s.purgeLogs()
		proxy.Heal()
		f.awaitMarks("bystander", 1)
		f.expect("", "products", "bystander")
	})
}

func TestAResetLogIsAGapAndNumbersItsMarksAnew(t *testing.T) {
	onOwnServers(t, nil, func(s *site) {
		proxy := stack.ForTest(stack.StartProxy(s.server.Addr))(s.T)
		reset := "RESET MASTER"
		if _, err := s.db.ExecContext(s.Context(), reset); err != nil { // as since MySQL 8.4
			reset = "RESET BINARY LOGS AND GTIDS"
		}
		s.exec(reset)
		f := s.follow(func(c *Config) { c.Binlog.Address = proxy.Addr })
		s.exec("UPDATE options SET value = 'a'")
		before := f.awaitMarks("products", 1)[0]

		// The new log has the old one's name, and an event boundary at the old position.
		proxy.Refuse()
		s.exec("DO SLEEP(1.1); " + reset + "; UPDATE options SET value = ''")
		proxy.Heal()
		if after := f.awaitMarks("products", 2)[1]; after.Log == before.Log {
			s.Errorf("%v would be dropped after %v", after, before)
		}
	})
}

func TestASilentStreamIsReportedAndReplaced(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		proxy := stack.ForTest(stack.StartProxy(s.server.Addr))(s.T)
		f := s.follow(func(c *Config) { c.Binlog.Address = proxy.Addr })
		proxy.Hang()
		s.exec("UPDATE options SET value = 1")
		f.awaitStatus(func(status Status) bool { return !status.Healthy })
		proxy.Cut()
		proxy.Heal()
		f.expect("", "products")
		f.awaitStatus(func(status Status) bool { return status.Healthy })
	})
}

// This test runs alone, since reading back through others' bulk writes could outlast catchUpTimeout.
func TestResumeFindsWhatCameWhileNobodyFollowed(t *testing.T) {
	onSharedServers(t, func(s *site) {
		built, streams := time.Now(), &Streams{}
		share := func(c *Config) { c.Streams = streams }
		ahead := s.follow(share)
		first := s.follow()
		first.drain()
		first.stop()
		s.exec("UPDATE meta SET meta_value = 'while away' WHERE post_id = 2")
		ahead.drain()

		lost, _ := parsePosition(first.Checkpoint())
		lost.file.created--
		for resume, want := range map[string][]string{
			first.Checkpoint(): {"old products"},
			lost.String():      {"old products", "old options"},
			"nonsense":         {"old products", "old options"},
		} {
			f := s.follow(share, func(c *Config) { c.Resume = resume })
			f.Follow("old products", products, built)
			f.Follow("old options", wholeTable("options"), built)
			f.expect("", want...)
		}
	})
}

func TestBackendsShareAStreamAndDoNotWaitForEachOther(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		streams, stuck := &Streams{}, make(chan struct{})
		unstick := sync.OnceFunc(func() { close(stuck) })
		defer unstick()
		share := func(c *Config) { c.Streams, c.Binlog = streams, s.account("log", s.server.Addr) }
		neighbour := newSite(s.T, s.server)
		quick, slow := s.follow(share), neighbour.follow(share, func(c *Config) { c.Notify = func([]string, Mark) { <-stuck } })
		slow.Follow("links", wholeTable("links"), time.Now())
		slow.Follow("bystander", wholeTable("unwritten"), time.Now())

		neighbour.exec("UPDATE options SET value = 1")
		quick.expect("UPDATE options SET value = 1", "products")
		neighbour.exec("DELETE FROM links;" + bulkInsert(100, "post", "''"))
		for i := range queueWeight / exactWeight {
			neighbour.exec(fmt.Sprintf("UPDATE posts SET title = %d WHERE ID < 2200", i))
		}
		quick.expect("UPDATE options SET value = 2", "products")

		var dumps int
		if err := s.db.QueryRowContext(s.Context(), "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = 'log_"+s.name+"'").Scan(&dumps); err != nil || dumps != 1 {
			s.Errorf("there are %d dumps (%v)", dumps, err)
		}
		// The queue that overflowed has lost detail, but no change.
		unstick()
		slow.expect("", "products", "links", "bystander")
	})
}

func TestTheStreamVerifiesTLS(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		s.exec("ALTER USER log_$site REQUIRE X509")
		f := s.follow(func(c *Config) { c.Binlog.TLS = certificates.ClientConfig(); c.Binlog.TLS.ServerName = "" })
		f.expect("UPDATE options SET value = 1", "products")
		stranger := s.follow(func(c *Config) { c.Binlog.TLS = &tls.Config{RootCAs: x509.NewCertPool()} })
		if status := stranger.Status(); status.Healthy || !strings.Contains(status.Message, "certificate") {
			s.Errorf("with an unknown authority: %+v", status)
		}
	})
}

func TestAutoFallsBackAndUpgrades(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		redis := stack.ForTest(stack.StartRedis(s.Context()))(s.T)
		s.exec("REVOKE REPLICATION SLAVE ON *.* FROM log_$site")
		f := s.follow(readingStamps(redis), func(c *Config) { c.Source = v1alpha1.SourceAuto })
		if status := f.Status(); status.Source != v1alpha1.SourceStamps || !status.Healthy || !strings.Contains(status.Message, "GRANT REPLICATION SLAVE") {
			s.Errorf("without the grant: %+v", status)
		}
		f.Follow("stamped", Interest{Stamps: []string{postsStamp}}, time.Now())
		redis.Client.Set(s.Context(), postsStamp, "1", 0)
		f.awaitMarks("stamped", 1)

		s.exec("UPDATE options SET value = 'unseen'; GRANT REPLICATION SLAVE ON *.* TO log_$site")
		f.awaitStatus(func(status Status) bool { return status.Source == v1alpha1.SourceBinlog && status.Healthy })
		f.awaitMarks("products", 1)

		f.drain()
		s.exec("REVOKE REPLICATION CLIENT ON *.* FROM log_$site; " +
			"SELECT CONCAT('KILL ', MAX(ID)) INTO @kill FROM information_schema.PROCESSLIST WHERE USER = 'log_$site'; PREPARE k FROM @kill; EXECUTE k")
		f.awaitStatus(func(status Status) bool { return status.Source == v1alpha1.SourceStamps })
		f.awaitMarks("stamped", 1) // for what came between the two
	})
}

func TestAutoPassesOverALogOfStatements(t *testing.T) {
	t.Parallel()
	s := newSite(t, stack.ForTest(stack.StartMySQL(t.Context(), database.MariaDB, "--binlog-format=MIXED"))(t)) // its default
	streams := &Streams{}
	auto := s.follow(func(c *Config) { c.Streams, c.Source = streams, v1alpha1.SourceAuto })
	if status := auto.Status(); status.Source != v1alpha1.SourceStamps || !strings.Contains(status.Message, "binlog_format=ROW") {
		t.Errorf("got %+v", status)
	}
	insistent := s.follow(func(c *Config) { c.Streams = streams })
	insistent.expect("INSERT INTO options VALUES ('_transient_a', '')", "products")
	if marks := auto.marksOf("products"); marks != nil {
		t.Errorf("a transient gave the marks %v", marks)
	}

	s.exec("SET GLOBAL binlog_format = ROW")
	auto.awaitStatus(func(status Status) bool { return status.Source == v1alpha1.SourceBinlog })
}

func TestALogThatWouldStaySilentIsNotTrusted(t *testing.T) {
	t.Parallel()
	wantStamps := func(s *site, mend string) {
		s.Helper()
		status := s.follow(func(c *Config) { c.Source = v1alpha1.SourceAuto }).Status()
		if status.Source != v1alpha1.SourceStamps || !strings.Contains(status.Message, mend) {
			s.Errorf("got %+v", status)
		}
	}
	for mend, flags := range map[string][]string{
		"log_bin":        {"--skip-log-bin"},
		"binlog-do-db":   {"--binlog-do-db=another"},
		"changes.writer": {"--read-only", "--log-slave-updates=OFF"},
	} {
		t.Run(mend, func(t *testing.T) {
			wantStamps(newSite(t, stack.ForTest(stack.StartMySQL(t.Context(), database.MariaDB, flags...))(t)), mend)
		})
	}
	t.Run("a replica at MariaDB's defaults", func(t *testing.T) {
		s := newSite(t, stack.ForTest(stack.StartMySQL(t.Context(), database.MariaDB))(t))
		writer := s.pool(s.server.Addr)
		s.server = s.startReplica("--read-only=OFF")
		wantStamps(s, "changes.writer")

		replica := s.pool(s.server.Addr)
		if err := errors.Join(writer.Ping(t.Context(), s.name), replica.Ping(t.Context(), s.name)); err != nil || writer.MayLag() || !replica.MayLag() {
			t.Errorf("the writer may lag: %t; the replica: %t (%v)", writer.MayLag(), replica.MayLag(), err)
		}
	})
}

func TestALockedAccountIsARefusalAndNoOutage(t *testing.T) {
	t.Parallel()
	onSharedServers(t, func(s *site) {
		s.exec("ALTER USER log_$site ACCOUNT LOCK")
		if status := s.follow().Status(); status.Healthy || status.Message != string(errLogin) {
			s.Errorf("got %+v", status)
		}
	})
}
