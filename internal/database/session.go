package database

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

var droppedModes = []string{
	// The modes that WordPress drops.
	"NO_ZERO_DATE", "ONLY_FULL_GROUP_BY", "STRICT_TRANS_TABLES", "STRICT_ALL_TABLES", "TRADITIONAL", "ANSI",
	// The modes that change what a quote means, on which Quote and ParseSelect rely.
	"NO_BACKSLASH_ESCAPES", "ANSI_QUOTES", "EMPTY_STRING_IS_NULL", "ORACLE", "MSSQL", "DB2", "MAXDB", "POSTGRESQL",
}

type driverConn interface {
	driver.Conn
	driver.QueryerContext
	driver.SessionResetter
}

// session is one connection. It remembers its settings, so that a read sends only those that differ.
// Autocommit is off: the first table read opens the snapshot, at no round trip of its own.
type session struct {
	conn   driverConn
	socket *meteredConn
	flavor Flavor
	// onReplica says that the server is read-only or, since a MariaDB replica is not by default, has replicated.
	onReplica bool
	// name is a lock that the session holds for life. It finds the session again where a connection ID
	// would not: after a restart or behind a load balancer, that ID is somebody else's.
	name string
	// classify is classifySetUp until the session is ready.
	classify func(error) error

	database  string
	timeLimit time.Duration
	retire    *time.Timer

	broken     bool // not to be used again
	abandoned  bool // a statement may still be running in the server
	unanswered bool // the server went silent
}

func connect(ctx context.Context, server Server) (*session, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, ErrNoAnswer)
	defer cancel()

	s := &session{name: "keepwarm:session:" + rand.Text(), classify: classifySetUp}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.TLS = "tcp", server.Address, server.TLS.Clone()
	config.User, config.Passwd = server.Username, server.Password
	config.ConnectionAttributes = "program_name:keepwarm"
	config.Logger = &mysql.NopLogger{}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		s.socket = &meteredConn{TCPConn: conn.(*net.TCPConn), allowance: smallReply}
		return s.socket, nil
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, s.classify(err)
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, s.classify(err)
	}
	s.conn = conn.(driverConn)
	if err := s.setUp(ctx, server); err != nil {
		s.close()
		return nil, err
	}
	s.classify = classify
	return s, nil
}

func (s *session) setUp(ctx context.Context, server Server) error {
	result, err := s.command(ctx, "SELECT VERSION(), @@SESSION.sql_mode, GET_LOCK("+Quote(s.name)+", 0), "+
		"@@GLOBAL.read_only /*M! , @@GLOBAL.gtid_slave_pos */")
	if err != nil {
		return err
	}
	if len(result.Rows) != 1 || len(result.Columns) < 4 {
		return fmt.Errorf("%w: the server does not answer as MySQL does", ErrUnavailable)
	}
	if strings.Contains(result.Rows[0][0].String, "MariaDB") {
		s.flavor = MariaDB
	}
	for _, sign := range result.Rows[0][3:] {
		s.onReplica = s.onReplica || !slices.Contains([]string{"", "0", "OFF"}, sign.String)
	}
	modes := slices.DeleteFunc(strings.Split(result.Rows[0][1].String, ","), func(mode string) bool {
		return slices.Contains(droppedModes, mode)
	})
	if _, err := s.command(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"); err != nil {
		return err
	}
	names := "utf8mb4 COLLATE utf8mb4_unicode_520_ci"
	if server.Latin1 {
		names = "latin1"
	}
	_, err = s.command(ctx, fmt.Sprintf("SET NAMES %s, sql_mode = %s, autocommit = 0, "+
		"completion_type = 0, wait_timeout = %[3]d, net_read_timeout = %[3]d, net_write_timeout = %[3]d",
		names, Quote(strings.Join(modes, ",")), int(silenceLimit.Seconds())))
	return err
}

// fit counts the settings that a read need not send.
func (s *session) fit(limits Limits) (count int) {
	if s.database == limits.Database {
		count++
	}
	if s.timeLimit == limits.Timeout {
		count++
	}
	return count
}

func (s *session) use(ctx context.Context, databaseName string) error {
	_, err := s.command(ctx, "USE "+QuoteName(databaseName))
	if err == nil {
		s.database = databaseName
	}
	return err
}

// limitTime has the server stop each later statement after limit, whatever becomes of this process.
func (s *session) limitTime(ctx context.Context, limit time.Duration) error {
	milliseconds := limit.Milliseconds() + 1 // never 0, which lifts the limit
	statement := fmt.Sprintf("SET max_execution_time = %d", milliseconds)
	if s.flavor == MariaDB {
		statement = fmt.Sprintf("SET max_statement_time = %.3f", float64(milliseconds)/1000)
	}
	_, err := s.command(ctx, statement)
	if err == nil {
		s.timeLimit = limit
	}
	return err
}

// command runs a statement of our own, which a sound server answers at once.
func (s *session) command(ctx context.Context, statement string) (Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, ErrNoAnswer)
	defer cancel()
	allowance := smallReply
	return s.query(ctx, statement, &allowance)
}

// cell runs a command that returns one value. NULL is "".
func (s *session) cell(ctx context.Context, statement string) (string, error) {
	result, err := s.command(ctx, statement)
	if err != nil || len(result.Rows) == 0 {
		return "", err
	}
	return result.Rows[0][0].String, nil
}

// query runs a statement and takes the size of its result off allowance.
func (s *session) query(ctx context.Context, statement string, allowance *int) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	s.socket.allowance = *allowance + smallReply
	stop := context.AfterFunc(ctx, func() { _ = s.socket.Close() })
	result, err := fetch(s.conn, statement, allowance)
	_, answered := errors.AsType[*mysql.MySQLError](err)
	switch {
	case !stop():
		err = context.Cause(ctx)
		s.broken, s.abandoned, s.unanswered = true, true, errors.Is(err, ErrNoAnswer)
	case err == nil:
		return result, nil
	case answered:
		err = s.classify(err)
		s.broken = s.broken || errors.Is(err, ErrUnavailable)
	case s.socket.allowance < 0:
		s.broken, s.abandoned, err = true, true, errTooManyBytes
	case errors.Is(err, ErrRejected):
		s.broken, s.abandoned = true, true
	default:
		s.broken, err = true, s.classify(err)
	}
	return Result{}, err
}

func (s *session) close() {
	_ = s.conn.Close() // nothing is left to lose
}
