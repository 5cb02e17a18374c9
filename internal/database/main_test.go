package database_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/stack"
)

const (
	password  = "s3cret-word"
	maxPacket = 16 << 20
	// patience is less than a session may idle, which would free a leaked slot.
	patience = 8 * time.Second
)

var (
	servers      stack.BothFlavors
	certificates *stack.Certificates
)

func TestMain(m *testing.M) {
	// The tests mostly wait for timeouts, so more can run at once than there are cores.
	err := flag.Set("test.parallel", "12")
	if err != nil {
		log.Fatal(err)
	}
	if certificates, err = stack.NewCertificates(); err != nil {
		log.Fatal(err)
	}
	defer certificates.Remove()
	// Modes that a session must shed.
	flags := append(certificates.MySQLFlags(), "--sql-mode=ANSI,TRADITIONAL,NO_BACKSLASH_ESCAPES", "--transaction-isolation=READ-COMMITTED")
	flags = append(flags, fmt.Sprint("--max-allowed-packet=", maxPacket))
	if servers, err = stack.StartBothFlavors(context.Background(), flags...); err != nil {
		log.Panic(err)
	}
	defer servers.Stop()
	m.Run()
}

// site is a database of one test, with an account that may only SELECT from it.
type site struct {
	*testing.T
	server *stack.MySQL
	name   string
	pool   *database.Pool
}

var siteCount atomic.Int32

func onBothFlavors(t *testing.T, test func(s *site)) {
	t.Parallel()
	for name, flavor := range stack.Flavors {
		server := servers[flavor]
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &site{T: t, server: server, name: fmt.Sprintf("site%d", siteCount.Add(1))}
			s.exec(`CREATE DATABASE %[1]s; CREATE TABLE %[1]s.items (id INT PRIMARY KEY, label TEXT);
				INSERT INTO %[1]s.items VALUES (1, 'private text'), (2, 'two'), (3, 'three');
				CREATE USER user_%[1]s IDENTIFIED BY '` + password + `'; GRANT SELECT ON %[1]s.* TO user_%[1]s`)
			s.pool = s.open(server.Addr)
			test(s)
		})
	}
}

// exec runs statements as root, with the database's name for %[1]s.
func (s *site) exec(format string) {
	s.Helper()
	if _, err := s.server.DB.ExecContext(s.Context(), fmt.Sprintf(format, s.name)); err != nil {
		s.Fatal(err)
	}
}

func (s *site) login(address string) database.Server {
	return database.Server{Address: address, Username: "user_" + s.name, Password: password}
}

func (s *site) open(address string) *database.Pool { return s.openAs(s.login(address)) }

func (s *site) openAs(server database.Server) *database.Pool {
	pool, err := database.Open(server)
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(pool.Close)
	return pool
}

func (s *site) proxied() (*stack.Proxy, *database.Pool) {
	proxy := stack.ForTest(stack.StartProxy(s.server.Addr))(s.T)
	return proxy, s.open(proxy.Addr)
}

func (s *site) limits(timeout time.Duration, slots int) database.Limits {
	return database.Limits{Database: s.name, Timeout: timeout, Slots: slots}
}

// run runs statements in one Read and returns the last result.
func run(ctx context.Context, pool *database.Pool, limits database.Limits, statements ...string) (result database.Result, err error) {
	err = pool.Read(ctx, limits, func(ctx context.Context, q database.Querier) (err error) {
		for _, statement := range statements {
			if result, err = q.Query(ctx, statement); err != nil {
				break
			}
		}
		return err
	})
	return result, err
}

func (s *site) try(statements ...string) (database.Result, error) {
	return run(s.Context(), s.pool, s.limits(time.Minute, 4), statements...)
}

// row returns the first row of the last statement, with NULL as <null>.
func (s *site) row(statements ...string) []string {
	s.Helper()
	result, err := s.try(statements...)
	if err != nil {
		s.Fatalf("%q: %v", statements, err)
	}
	var cells []string
	for _, cell := range result.Rows[0] {
		if !cell.Valid {
			cell.String = "<null>"
		}
		cells = append(cells, cell.String)
	}
	return cells
}

// awaitRunning waits until the account runs so many statements that contain text.
func (s *site) awaitRunning(text string, want int, within time.Duration) {
	s.Helper()
	stack.Eventually(s, within, func() error {
		var got int
		err := s.server.DB.QueryRowContext(s.Context(), fmt.Sprintf(
			"SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = 'user_%s' AND INFO LIKE '%%%s%%'", s.name, text)).Scan(&got)
		if err == nil && got != want {
			err = fmt.Errorf("%d statements with %s are running, want %d", got, text, want)
		}
		return err
	})
}

// hold takes a slot until the returned function is called.
func (s *site) hold(pool *database.Pool, limits database.Limits) (release func()) {
	s.Helper()
	ctx, release := context.WithCancel(s.Context())
	held := make(chan error, 2)
	go func() {
		held <- pool.Read(ctx, limits, func(context.Context, database.Querier) error {
			held <- nil
			<-ctx.Done()
			return nil
		})
	}()
	if err := <-held; err != nil {
		s.Fatal(err)
	}
	return release
}
