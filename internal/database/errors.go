package database

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// The kinds of failure, for errors.Is. An error of none of these kinds may pass by itself.
var (
	// ErrBusy means that no slot came free within the timeout.
	ErrBusy = errors.New("the database's query slots are all taken")
	// ErrTimeout means that the statements ran past the timeout and were stopped.
	ErrTimeout = errors.New("the query ran past its timeout")
	// ErrUnavailable means that the server cannot be reached, or does not answer.
	ErrUnavailable = errors.New("MySQL is unavailable")
	// ErrNoAnswer is the ErrUnavailable of a server that is silent.
	ErrNoAnswer = fmt.Errorf("%w: the server does not answer", ErrUnavailable)
	// ErrAccessDenied means that the login or the database is wrong.
	ErrAccessDenied = errors.New("MySQL denied access")
	// ErrRejected means that the statement or its result can never work as written.
	ErrRejected = errors.New("the query is refused")
)

// Server error numbers, by kind. These messages quote the statement and the schema at most.
// Any other may quote a row, as in "Incorrect DATETIME value: '...'".
var (
	deniedCodes      = []uint16{1044, 1045, 1049, 1102, 1130, 1251, 1524, 1698, 1820, 1862, 3118, 3159, 3955, 4150, 4151}
	unavailableCodes = []uint16{1040, 1047, 1053, 1129, 1152, 1158, 1159, 1160, 1161, 1203, 1226, 1927, 3169, 4031}
	timeoutCodes     = []uint16{1969, 3024}
	passingCodes     = []uint16{1028, 1038, 1041, 1205, 1213, 1242, 1317, 1412}
	rejectedCodes    = []uint16{
		1046, 1051, 1052, 1054, 1056, 1059, 1060, 1064, 1066, 1096, 1103, 1104, 1109, 1111, 1115, 1116, 1117,
		1142, 1143, 1146, 1153, 1176, 1191, 1193, 1221, 1222, 1227, 1234, 1235, 1241, 1247, 1248, 1250, 1253,
		1267, 1270, 1271, 1273, 1305, 1318, 1345, 1356, 1370, 1449, 1582, 1583, 1630, 1792, 3065, 3995,
	}
)

var accountName = regexp.MustCompile(`(user )?'[^']*'@'[^']*'|^User \S+`)

// DeniesAccess tells whether a server's error number means that the login or the database is wrong.
func DeniesAccess(code uint16) bool { return slices.Contains(deniedCodes, code) }

// classifySetUp is classify for the login and the session's set-up, where no query is to blame and no row can show.
func classifySetUp(err error) error {
	reply, answered := errors.AsType[*mysql.MySQLError](err)
	switch {
	case answered && DeniesAccess(reply.Number):
		return fmt.Errorf("%w: %s", ErrAccessDenied, textOf(reply))
	case answered:
		return fmt.Errorf("%w: %s", ErrUnavailable, textOf(reply))
	case errors.Is(err, mysql.ErrUnknownPlugin), errors.Is(err, mysql.ErrCleartextPassword), errors.Is(err, mysql.ErrOldPassword):
		return fmt.Errorf("%w: the account's authentication plugin is not supported: "+
			"use caching_sha2_password, mysql_native_password or ed25519", ErrAccessDenied)
	}
	return classify(err)
}

// classify turns a driver's error into one of ours, free of row data and credentials.
func classify(err error) error {
	reply, answered := errors.AsType[*mysql.MySQLError](err)
	switch {
	case errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, driver.ErrBadConn):
		return fmt.Errorf("%w: the connection was lost", ErrUnavailable)
	case !answered:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	case DeniesAccess(reply.Number):
		return fmt.Errorf("%w: %s", ErrAccessDenied, textOf(reply))
	case slices.Contains(unavailableCodes, reply.Number):
		return fmt.Errorf("%w: %s", ErrUnavailable, textOf(reply))
	case slices.Contains(timeoutCodes, reply.Number):
		return ErrTimeout
	case slices.Contains(rejectedCodes, reply.Number):
		return rejected("%s", textOf(reply))
	case slices.Contains(passingCodes, reply.Number):
		return errors.New(textOf(reply))
	}
	return fmt.Errorf("MySQL error %d (SQLSTATE %s), whose text may hold row data: run the statement in a MySQL client to read it",
		reply.Number, reply.SQLState[:])
}

func textOf(reply *mysql.MySQLError) string {
	return fmt.Sprintf("%s (error %d)", accountName.ReplaceAllString(reply.Message, "the account"), reply.Number)
}

func rejected(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRejected, fmt.Sprintf(format, args...))
}
