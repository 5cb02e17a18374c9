package changes

import (
	"context"
	"strings"

	"github.com/keepwarm/keepwarm/internal/database"
)

// readFunc runs a small read on the server that rebuilds read.
type readFunc func(ctx context.Context, read func(context.Context, database.Querier) error) error

// firstRow returns at least one cell. NULL is "".
func firstRow(ctx context.Context, q database.Querier, statement string) ([]string, error) {
	result, err := q.Query(ctx, statement)
	if err != nil {
		return nil, err
	}
	if len(result.Rows) == 0 {
		return []string{""}, nil
	}
	cells := make([]string, len(result.Rows[0]))
	for i, value := range result.Rows[0] {
		cells[i] = value.String
	}
	return cells, nil
}

func statusVariables(ctx context.Context, q database.Querier, pattern string) (map[string]string, error) {
	result, err := q.Query(ctx, "SHOW STATUS LIKE "+database.Quote(pattern))
	variables := map[string]string{}
	for _, cells := range result.Rows {
		variables[strings.ToLower(cells[0].String)] = cells[len(cells)-1].String
	}
	return variables, err
}
