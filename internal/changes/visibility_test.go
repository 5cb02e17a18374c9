package changes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/stack"
)

// rebuilder keeps what the last rebuild of "products" would have read, starting the moment that it is marked.
type rebuilder struct {
	value atomic.Value
	count atomic.Int32
}

func (r *rebuilder) attach(s *site, address string) func(*Config) {
	pool := s.pool(address)
	return func(c *Config) {
		c.Pool = pool
		c.Notify = func(ids []string, _ Mark) {
			if !slices.Contains(ids, "products") {
				return
			}
			_ = pool.Read(s.Context(), database.Limits{Database: s.name, Timeout: patience}, func(ctx context.Context, q database.Querier) error {
				cells, err := firstRow(ctx, q, "SELECT value FROM options WHERE name = 'sticky'")
				if err == nil {
					r.count.Add(1)
					r.value.Store(cells[0])
				}
				return err
			})
		}
	}
}

func (r *rebuilder) await(s *site, want string, within time.Duration) {
	s.Helper()
	stack.Eventually(s, within, func() error {
		if got := r.value.Load(); got != want {
			return fmt.Errorf("the entry holds %v, want %s", got, want)
		}
		return nil
	})
}

func TestAMarkWaitsForASemiSynchronousCommit(t *testing.T) {
	onOwnServers(t, []string{"--loose-gtid-mode=OFF"}, func(s *site) {
		var r rebuilder
		s.follow(r.attach(s, s.server.Addr))
		// With no replica to answer, a commit stays invisible in the log until the timeout. MySQL's delay does the same.
		enable := "SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC, GLOBAL rpl_semi_sync_master_timeout = 600; " +
			"SET GLOBAL rpl_semi_sync_master_enabled = 0; SET GLOBAL rpl_semi_sync_master_enabled = 1"
		steps := []string{"DO 1"}
		if s.isMySQL() {
			enable = "SET GLOBAL binlog_group_commit_sync_delay = 600000"
			steps = append(steps, "SET GLOBAL enforce_gtid_consistency = ON; SET GLOBAL gtid_mode = OFF_PERMISSIVE; "+
				"SET GLOBAL gtid_mode = ON_PERMISSIVE; SET GLOBAL gtid_mode = ON")
		}
		for i, step := range steps {
			s.exec(step + "; " + enable)
			s.exec("UPDATE options SET value = " + strconv.Itoa(i))
			r.await(s, strconv.Itoa(i), patience)
			if got := int(r.count.Load()); got != i+1 {
				s.Errorf("%d writes cost %d rebuilds", i+1, got)
			}
		}
	})
}

func TestAmongBusyWritersAWriteCostsOneRebuildWhichSeesIt(t *testing.T) {
	onOwnServers(t, []string{"--loose-binlog-group-commit-sync-delay=30000"}, func(s *site) {
		var r rebuilder
		s.follow(r.attach(s, s.server.Addr))
		s.db.SetMaxIdleConns(17)
		ctx, stop := context.WithCancel(s.Context())
		var writers sync.WaitGroup
		defer writers.Wait()
		defer stop()
		for range 16 {
			writers.Go(func() {
				for ctx.Err() == nil {
					_, _ = s.db.ExecContext(ctx, "INSERT INTO meta VALUES (NULL, 1, '_edit_lock', SLEEP(RAND() / 30))")
				}
			})
		}
		const writes = 20
		for i := range writes {
			s.exec("UPDATE options SET value = " + strconv.Itoa(i))
			r.await(s, strconv.Itoa(i), patience)
		}
		if got := r.count.Load(); got != writes {
			s.Errorf("%d writes cost %d rebuilds", writes, got)
		}
	})
}

func TestAMarkWaitsForALaggingReplica(t *testing.T) {
	const beforeTheLaterLook = 9 * time.Second
	gtidFlags := []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}
	test := func(s *site, flags ...string) {
		replica := s.startReplica(flags...)
		var r rebuilder
		f := s.follow(r.attach(s, replica.Addr), func(c *Config) { c.Replica = true })
		s.exec("UPDATE options SET value = 'prompt'")
		r.await(s, "prompt", beforeTheLaterLook)

		s.execOn(replica.DB, "STOP REPLICA SQL_THREAD")
		s.exec("UPDATE options SET value = 'late'")
		f.awaitStatus(func(status Status) bool {
			return !status.Healthy && strings.Contains(status.Message, "lag") && status.Lag > lagGrace
		})

		// The checkpoint has not passed the write, so a successor still waits for it.
		var successor rebuilder
		s.follow(successor.attach(s, replica.Addr), func(c *Config) { c.Replica, c.Resume = true, f.Checkpoint() })
		s.execOn(replica.DB, "START REPLICA SQL_THREAD")
		r.await(s, "late", beforeTheLaterLook)
		successor.await(s, "late", beforeTheLaterLook)
		f.awaitStatus(func(status Status) bool { return status.Healthy })
	}
	onOwnServers(t, nil, func(s *site) { test(s) })
	t.Run("MySQL with GTIDs", func(t *testing.T) {
		t.Parallel()
		test(newSite(t, stack.ForTest(stack.StartMySQL(t.Context(), database.MySQL, gtidFlags...))(t)), gtidFlags...)
	})
}

func TestAReaderThatCannotSayWhatItShowsGetsLaterLooks(t *testing.T) {
	t.Parallel()
	// A copy that nothing replicates to stands in for a reader on shared storage, or a Galera node.
	s := newSite(t, stack.ForTest(stack.StartMySQL(t.Context(), database.MariaDB))(t))
	reader := shared[database.MariaDB]
	s.execOn(reader.DB, "CREATE DATABASE $site; CREATE USER read_$site IDENTIFIED BY 'secret'; GRANT SELECT ON $site.* TO read_$site; USE $site;"+siteTables)
	var r rebuilder
	f := s.follow(r.attach(s, reader.Addr), func(c *Config) { c.Replica = true })
	s.exec("UPDATE options SET value = 'late'")
	r.await(s, "", patience)
	s.execOn(reader.DB, "UPDATE $site.options SET value = 'late'")
	r.await(s, "late", patience)
	if marks := f.awaitMarks("products", 2); marks[1].Seq <= marks[0].Seq {
		t.Errorf("the later look would be dropped: %v", marks)
	}
}
