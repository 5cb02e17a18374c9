package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
)

// The limits on results.
const (
	// MaxRows caps the rows of one statement.
	MaxRows = 500_000
	// MaxBytes caps the memory that all results of one Read take.
	MaxBytes = 64 << 20

	// smallReply is room for a handshake, column descriptions, or the answer to a statement of our own.
	smallReply = 1 << 20
	// cellOverhead is the size of a sql.NullString.
	cellOverhead = 24
)

var (
	errTooManyRows  = rejected("the result has over %d rows: add a LIMIT or a filter", MaxRows)
	errTooManyBytes = rejected("the result takes over %d MiB: select fewer rows or columns", MaxBytes>>20)
)

// meteredConn stops reading when its allowance is spent. The driver would gather a row of any size.
type meteredConn struct {
	*net.TCPConn
	allowance int
}

func (c *meteredConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if c.allowance -= n; c.allowance < 0 {
		return 0, errTooManyBytes
	}
	return n, err
}

// fetch reads a whole result. After any error but the server's own, the connection is unusable.
func fetch(conn driverConn, statement string, allowance *int) (Result, error) {
	// The caller interrupts by closing the socket, which spares the driver's hand-over to a watching goroutine.
	rows, err := conn.QueryContext(context.Background(), statement, nil)
	if err != nil {
		return Result{}, err
	}
	var result Result
	for i, name := range rows.Columns() {
		typeName := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		result.Columns = append(result.Columns, Column{Name: name, Type: strings.TrimPrefix(typeName, "UNSIGNED ")})
	}
	keepSpelling(rows)

	values := make([]driver.Value, len(result.Columns))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return result, rows.Close()
		} else if err != nil {
			return Result{}, err
		}
		if len(result.Rows) == MaxRows {
			return Result{}, errTooManyRows
		}
		row := make([]sql.NullString, len(values))
		for i, value := range values {
			text, valid := value.([]byte)
			if *allowance -= cellOverhead + len(text); *allowance < 0 {
				return Result{}, errTooManyBytes
			}
			row[i] = sql.NullString{String: string(text), Valid: valid}
		}
		result.Rows = append(result.Rows, row)
	}
}

// keepSpelling makes the driver hand over every cell as the server sent it. Left alone it parses numbers,
// which loses 1e20, a FLOAT(6,2)'s 1.50 and ZEROFILL's 007. No option, scanner or session setting turns that
// off, so this relabels its private column descriptions as text. TestCellsKeepTheServersSpelling guards upgrades.
func keepSpelling(rows driver.Rows) {
	const varString = 0xfd
	columns := reflect.ValueOf(rows).Elem().FieldByName("rs").FieldByName("columns")
	for i := range columns.Len() {
		fieldType := columns.Index(i).FieldByName("fieldType")
		reflect.NewAt(fieldType.Type(), fieldType.Addr().UnsafePointer()).Elem().SetUint(varString)
	}
}
