package changes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// refusal is a reason not to have the binlog that lasts until somebody acts. It says what to do.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errLogOff     refusal = "the binlog is off: start the server with log_bin and binlog_format=ROW"
	errNoGrant    refusal = "the account may not read the binlog: GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* to it"
	errLogin      refusal = "the binlog's server refused the login: check the username, the password and tls, and that the account is not locked"
	errNotRelayed refusal = "the server does not log the writes that it replicates: name its writer in changes.writer, or turn log_slave_updates on"
	errStatements refusal = "the binlog holds statements, which do not show what a write has changed: set binlog_format=ROW"
)

// serverInfo is what a server says of itself and its log.
type serverInfo struct {
	// identity tells it from its replicas: its server_id, hostname and port.
	identity [3]string
	// logsStatements is true for the formats STATEMENT and MIXED. The latter logs few of WordPress's writes as rows.
	logsStatements bool
	// commitsInOrder says that commits become visible in the order of the log.
	commitsInOrder bool
	// only and ignored are the log's filters on databases, in lower case.
	only, ignored []string
	// end and gtid are where the log ended when the dump began.
	end  position
	gtid string
}

func (s serverInfo) logs(databaseName string) bool {
	name := strings.ToLower(databaseName)
	if len(s.only) > 0 {
		return slices.Contains(s.only, name)
	}
	return !slices.Contains(s.ignored, name)
}

func describeServer(conn *client.Conn) (serverInfo, error) {
	variables := map[string]string{}
	for _, statement := range []string{
		"SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_order_commits', 'read_only', " +
			"'log_slave_updates', 'log_replica_updates', 'wsrep_on', 'server_id', 'hostname', 'port', 'gtid_mode', 'gtid_binlog_pos')",
		// By default, a MariaDB replica is not read-only and does not log what it replicates.
		"SHOW GLOBAL STATUS LIKE 'Slaves_running'",
	} {
		result, err := conn.Execute(statement)
		if err != nil {
			return serverInfo{}, err
		}
		for i := range result.Values {
			variables[textAt(result, i, 0)] = textAt(result, i, 1)
		}
	}
	replicates := variables["read_only"] != "OFF" || variables["wsrep_on"] == "ON" || cmp.Or(variables["Slaves_running"], "0") != "0"
	switch {
	case variables["log_bin"] != "ON":
		return serverInfo{}, errLogOff
	case replicates && variables["log_slave_updates"] != "ON" && variables["log_replica_updates"] != "ON":
		return serverInfo{}, errNotRelayed
	}

	status, err := conn.Execute("SHOW BINARY LOG STATUS")
	if errorCode(err) == mysql.ER_PARSE_ERROR {
		status, err = conn.Execute("SHOW MASTER STATUS")
	}
	if err != nil {
		return serverInfo{}, err
	}
	offset, err := status.GetUint(0, 1)
	if err != nil {
		return serverInfo{}, errLogOff
	}
	names := func(column int) []string {
		return strings.FieldsFunc(strings.ToLower(textAt(status, 0, column)), func(r rune) bool { return r == ',' })
	}
	info := serverInfo{
		identity:       [3]string{variables["server_id"], variables["hostname"], variables["port"]},
		logsStatements: variables["binlog_format"] == "STATEMENT" || variables["binlog_format"] == "MIXED",
		commitsInOrder: variables["binlog_order_commits"] != "OFF",
		only:           names(2),
		ignored:        names(3),
		end:            position{logFile{name: textAt(status, 0, 0)}, offset},
		gtid:           variables["gtid_binlog_pos"],
	}
	if variables["gtid_mode"] == "ON" {
		info.gtid = textAt(status, 0, 4)
	}
	return info, nil
}

func textAt(result *mysql.Result, row, column int) string {
	text, _ := result.GetString(row, column) // a missing cell is an empty one
	return strings.Clone(text)
}
