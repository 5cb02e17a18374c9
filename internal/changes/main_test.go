package changes

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/test/stack"
)

const patience = 20 * time.Second

var (
	shared       stack.BothFlavors
	certificates *stack.Certificates
	siteCount    atomic.Int32
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores.
	err := flag.Set("test.parallel", "8")
	if err != nil {
		log.Fatal(err)
	}
	if certificates, err = stack.NewCertificates(); err != nil {
		log.Fatal(err)
	}
	defer certificates.Remove()
	if shared, err = stack.StartBothFlavors(context.Background(), certificates.MySQLFlags()...); err != nil {
		log.Panic(err)
	}
	defer shared.Stop()
	m.Run()
}

// site is a small database of one test. One account may only SELECT from it, and another only read the binlog.
type site struct {
	*testing.T
	server *stack.MySQL
	name   string
	db     *sql.DB
}

const siteTables = `
	CREATE TABLE posts (ID BIGINT UNSIGNED PRIMARY KEY, type VARCHAR(20), status VARCHAR(20), date DATETIME, title TEXT);
	CREATE TABLE meta (id INT AUTO_INCREMENT PRIMARY KEY, post_id BIGINT, meta_key VARCHAR(255), meta_value LONGTEXT, KEY (post_id));
	CREATE TABLE links (post_id BIGINT, term INT, PRIMARY KEY (post_id, term));
	CREATE TABLE options (name VARCHAR(191) PRIMARY KEY, value LONGTEXT);
	CREATE TABLE barrier (n INT AUTO_INCREMENT PRIMARY KEY);
	INSERT INTO posts VALUES (1, 'product', 'publish', '2020-01-09', 'held'), (2, 'product', 'publish', '2020-01-08', 'near'),
		(3, 'product', 'publish', '2020-01-01', 'old'), (4, 'product', 'draft', '2020-01-08', 'draft'),
		(5, 'product', 'publish', '2020-01-08', 'other term'), (6, 'post', 'publish', '2020-01-08', 'other type');
	INSERT INTO meta (post_id, meta_key, meta_value) SELECT ID, 'price', '5' FROM posts ORDER BY ID;
	INSERT INTO links VALUES (1, 7), (2, 7), (3, 7), (4, 7), (5, 8), (6, 7);
	INSERT INTO options VALUES ('sticky', '')`

// products is the interest of: the newest published products in term 7 that have a certain price.
var products = Interest{
	Watches: []Watch{
		{Table: "posts", Columns: []string{"type", "status", "date"}, Where: map[string][]string{"type": {"product"}}, Post: "ID"},
		{Table: "posts", Post: "ID", HeldOnly: true},
		{Table: "meta", Where: map[string][]string{"meta_key": {"price"}}, Post: "post_id"},
		{Table: "links", Where: map[string][]string{"term": {"7"}}, Post: "post_id"},
		{Table: "options", Where: map[string][]string{"name": {"sticky"}}},
	},
	Held: []int64{1},
	Requires: []Fact{
		{Table: "posts", Post: "ID", Where: map[string][]string{"type": {"product"}, "status": {"publish"}}},
		{Table: "links", Post: "post_id", Where: map[string][]string{"term": {"7"}}},
		{Table: "meta", Post: "post_id", Where: map[string][]string{"meta_key": {"price"}}},
	},
	Bounds: []Bound{{Table: "posts", Post: "ID", Column: "date", Descending: true, Value: "2020-01-05 00:00:00"}},
}

func wholeTable(name string) Interest {
	return Interest{Watches: []Watch{{Table: name, MaybeView: true}}}
}

// onSharedServers runs a test on both flavors. Parallel tests begin only after the others have ended, so
// one whose writes concern every database calls it without t.Parallel.
func onSharedServers(t *testing.T, test func(s *site)) {
	for name, flavor := range stack.Flavors {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, shared[flavor]))
		})
	}
}

func onOwnServers(t *testing.T, flags []string, test func(s *site)) {
	t.Parallel()
	for name, flavor := range stack.Flavors {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, stack.ForTest(stack.StartMySQL(t.Context(), flavor, flags...))(t)))
		})
	}
}

func newSite(t *testing.T, server *stack.MySQL) *site {
	s := &site{T: t, server: server, name: fmt.Sprintf("site%d", siteCount.Add(1)), db: server.DB}
	s.exec(`CREATE DATABASE $site; CREATE USER read_$site IDENTIFIED BY 'secret'; CREATE USER log_$site IDENTIFIED BY 'secret';
		GRANT SELECT ON $site.* TO read_$site; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO log_$site`)
	s.db = server.Open(s.name)
	s.db.SetMaxIdleConns(0) // so that session settings end with their statements
	t.Cleanup(func() { _ = s.db.Close() })
	s.exec(siteTables)
	return s
}

// startReplica returns a read replica that has the site's tables.
func (s *site) startReplica(flags ...string) *stack.MySQL {
	replica := stack.ForTest(s.server.StartReplica(s.Context(), flags...))(s.T)
	stack.Eventually(s, patience, func() error {
		return replica.DB.QueryRowContext(s.Context(), "SELECT name FROM "+s.name+".options").Scan(new(string))
	})
	return replica
}

func (s *site) isMySQL() bool { return s.server.Flavor == database.MySQL }

func (s *site) exec(statements string) {
	s.Helper()
	s.execOn(s.db, statements)
}

func (s *site) execOn(db *sql.DB, statements string) {
	s.Helper()
	if _, err := db.ExecContext(s.Context(), strings.ReplaceAll(statements, "$site", s.name)); err != nil {
		s.Fatalf("%.200s: %v", statements, err)
	}
}

func (s *site) account(role, address string) database.Server {
	return database.Server{Address: address, Username: role + "_" + s.name, Password: "secret"}
}

func (s *site) pool(address string) *database.Pool {
	pool, err := database.Open(s.account("read", address))
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(pool.Close)
	return pool
}

// follower records the marks of a running Follower.
type follower struct {
	*Follower
	t    *testing.T
	site *site
	stop func()

	mu    sync.Mutex
	marks map[string][]Mark
}

func startFollower(t *testing.T, config Config) *follower {
	f := &follower{t: t, marks: map[string][]Mark{}}
	also := config.Notify
	config.OnStatus = func() {}
	config.Notify = func(ids []string, mark Mark) {
		if also != nil {
			also(ids, mark)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, id := range ids {
			f.marks[id] = append(f.marks[id], mark)
		}
	}
	f.Follower = NewFollower(config)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	f.stop = func() { cancel(); running.Wait() }
	t.Cleanup(f.stop)
	f.awaitStatus(func(status Status) bool { return status.Source != "" })
	return f
}

// follow starts a follower of the binlog, with the entry "products".
func (s *site) follow(edits ...func(*Config)) *follower {
	config := Config{
		Source: v1alpha1.SourceBinlog, Database: s.name, Pool: s.pool(s.server.Addr),
		Streams: &Streams{}, Binlog: s.account("log", s.server.Addr),
	}
	for _, edit := range edits {
		edit(&config)
	}
	f := startFollower(s.T, config)
	f.site = s
	if !config.Replica { // a slow start is reported before it is over, and would mark the entries below
		f.awaitStatus(func(status Status) bool { return status.Lag == 0 })
	}
	f.Follow("barrier", wholeTable("barrier"), time.Now())
	f.Follow("products", products, time.Now())
	return f
}

func (f *follower) marksOf(id string) []Mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.marks[id])
}

func (f *follower) awaitMarks(id string, count int) []Mark {
	f.t.Helper()
	stack.Eventually(f.t, patience, func() error {
		if got := len(f.marksOf(id)); got < count {
			return fmt.Errorf("%s has %d marks, want %d; status: %+v", id, got, count, f.Status())
		}
		return nil
	})
	return f.marksOf(id)
}

func (f *follower) awaitStatus(good func(Status) bool) {
	f.t.Helper()
	stack.Eventually(f.t, patience, func() error {
		if status := f.Status(); !good(status) {
			return fmt.Errorf("the status is %+v", status)
		}
		return nil
	})
}

// drain waits until all earlier writes have been matched, and returns and forgets their marks.
func (f *follower) drain() map[string][]Mark {
	f.t.Helper()
	for range 3 { // a mark may be for an earlier write, and may come before the others of its batch
		had := len(f.marksOf("barrier"))
		f.site.exec("INSERT INTO barrier VALUES ()")
		f.awaitMarks("barrier", had+1)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	marks := f.marks
	f.marks = map[string][]Mark{}
	delete(marks, "barrier")
	return marks
}

// expect runs statements, and checks which entries have been marked since the last check.
func (f *follower) expect(statements string, want ...string) {
	f.t.Helper()
	if statements != "" {
		f.site.exec(statements)
	}
	var got []string
	for id := range f.drain() {
		got = append(got, id)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		f.t.Errorf("%.200s: marked %q, want %q", statements, got, want)
	}
}
