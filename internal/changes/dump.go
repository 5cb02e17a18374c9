package changes

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"

	"github.com/keepwarm/keepwarm/internal/database"
)

const (
	heartbeatPeriod = 2 * time.Second
	// silenceLimit is how long the server may send nothing, not even a heartbeat, before it counts as gone.
	silenceLimit = 7 * time.Second
)

// origin is a log to read.
type origin struct {
	server database.Server
	// needsRows refuses a log of statements.
	needsRows bool
}

// logReader receives what a dump reads.
type logReader interface {
	wants(database string) bool
	// opened is called once, when the server has begun to send from the given position.
	opened(info serverInfo, at position)
	// advanced reports a new position, and the transaction that led there, if any. False ends the dump.
	advanced(at position, t *transaction) bool
}

// dump reads a server's log from a position, or from its end if that is zero, until it fails.
func dump(ctx context.Context, log origin, from position, reader logReader) (err error) {
	defer func() {
		// The library trusts the server's bytes, and a backend's author chooses the server.
		if recover() != nil {
			err = fmt.Errorf("%w: the server sent a malformed packet", errUnreadable)
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := connect(ctx, log.server)
	if err != nil {
		return explain(err, errLogin)
	}
	flavor := mysql.MySQLFlavor
	if strings.Contains(conn.GetServerVersion(), "MariaDB") {
		flavor = mysql.MariaDBFlavor
	}
	info, err := describeServer(conn)
	if err != nil {
		return explain(err, errNoGrant)
	}
	if log.needsRows && info.logsStatements {
		return errStatements
	}
	if err := requestLog(conn, cmp.Or(from, info.end)); err != nil {
		return explain(err, errNoGrant)
	}

	d := newDecoder(flavor, reader.wants)
	defer d.parser.Close()
	for {
		event, err := readEvent(conn)
		if err != nil {
			return explain(err, errNoGrant)
		}
		before := d.at
		t, err := d.decode(event)
		switch {
		case err != nil:
			return err
		case before == d.at:
		case before != (position{}):
			if !reader.advanced(d.at, t) {
				return nil
			}
		case from != (position{}) && d.at.file != from.file:
			return fmt.Errorf("%w: the log is another server's, or was reset", errUnreadable)
		default:
			reader.opened(info, d.at)
		}
	}
}

// connect returns a connection that ends with ctx.
func connect(ctx context.Context, server database.Server) (*client.Conn, error) {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := (&net.Dialer{Timeout: silenceLimit}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		return socket, socket.SetDeadline(time.Now().Add(silenceLimit))
	}
	conn, err := client.ConnectWithDialer(ctx, "tcp", server.Address, server.Username, server.Password, "", dial, func(c *client.Conn) error {
		c.ReadTimeout, c.WriteTimeout = silenceLimit, silenceLimit
		c.SetAttributes(map[string]string{"program_name": "keepwarm"})
		if config := server.TLS.Clone(); config != nil {
			if config.ServerName == "" {
				config.ServerName, _, _ = net.SplitHostPort(server.Address) // it has just been dialled
			}
			c.SetTLSConfig(config)
		}
		return c.SetCollation("utf8mb4_general_ci")
	})
	if err == nil {
		conn.MaxAllowedPacket = largestEvent
	}
	return conn, err
}

// requestLog starts the dump. It does not register as a replica, which failover tools would try to manage.
func requestLog(conn *client.Conn, from position) error {
	if from.offset > math.MaxUint32 {
		return fmt.Errorf("%w: it is beyond 4 GiB in its file", errUnreadable)
	}
	if _, err := conn.Execute(fmt.Sprintf("SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "+
		"@master_heartbeat_period = %d, @source_heartbeat_period = %[1]d, @mariadb_slave_capability = 4", heartbeatPeriod)); err != nil {
		return err
	}
	// The server ends an older dump that has the same server ID. So each draws its own, above those that people choose.
	serverID := rand.Uint32() | 1<<31

	request := append(make([]byte, 4), mysql.COM_BINLOG_DUMP)
	request = binary.LittleEndian.AppendUint32(request, uint32(from.offset))
	request = binary.LittleEndian.AppendUint16(request, 0) // no flags: wait for more at the end
	request = binary.LittleEndian.AppendUint32(request, serverID)
	conn.ResetSequence()
	return conn.WritePacket(append(request, from.file.name...))
}

func readEvent(conn *client.Conn) ([]byte, error) {
	data, err := conn.ReadPacket()
	switch {
	case errors.Is(err, packet.ErrPacketTooLarge):
		return nil, fmt.Errorf("%w: an event is over %d MiB", errUnreadable, largestEvent>>20)
	case err != nil:
		return nil, err
	case data[0] == mysql.ERR_HEADER:
		return nil, conn.HandleErrorPacket(data)
	case data[0] != mysql.OK_HEADER:
		return nil, errors.New("the server ended the stream")
	}
	return data[1:], nil
}

func errorCode(err error) uint16 {
	if reply, ok := errors.AsType[*mysql.MyError](err); ok {
		return reply.Code
	}
	return 0
}

// explain words an error for status, without the server's text, which names the account.
func explain(err error, denied refusal) error {
	switch code := errorCode(err); {
	case code == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, database.DeniesAccess(code):
		return denied
	case code == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG:
		return fmt.Errorf("%w: the server no longer has it", errUnreadable)
	case code != 0:
		return fmt.Errorf("the server answered with error %d", code)
	case errors.Is(err, mysql.ErrBadConn):
		return errors.New("the connection was lost")
	}
	return err
}
