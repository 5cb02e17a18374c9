package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/backend"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/manifest"
	"github.com/keepwarm/keepwarm/internal/plan"
	"github.com/keepwarm/keepwarm/internal/wpquery"
)

// queryRecord is a line of query -o json.
type queryRecord struct {
	Name         string   `json:"name"`
	Namespace    string   `json:"namespace"`
	RedisKey     string   `json:"redisKey"`
	Rows         int      `json:"rows"`
	Bytes        int      `json:"bytes"`
	Milliseconds float64  `json:"milliseconds"`
	SQL          string   `json:"sql"`
	Explain      []string `json:"explain,omitempty"`
	Advice       []string `json:"advice,omitempty"`
	Error        string   `json:"error,omitempty"`
}

func newQueryCommand() *cobra.Command {
	var (
		paths   files
		output  format
		from    cluster
		explain bool
	)
	cmd := &cobra.Command{
		Use:   "query -f PATH",
		Short: "Run the manifests' queries once, writing nothing",
		Long: "Run each CachedQuery once, in turn, as a rebuild would, but without Redis. Its backend and Secret come from the files,\n" +
			"or else from the cluster. MySQL must be reachable from here. The exit status is 1 if any query fails.",
		Example: "  keepwarm query -f backend.yaml -f new-products.yaml --explain",
		RunE: func(cmd *cobra.Command, args []string) error {
			namespace, err := from.namespace()
			if err != nil {
				return err
			}
			set, err := paths.read(cmd, args, namespace)
			if err != nil {
				return err
			}
			queries := slices.DeleteFunc(slices.Clone(set.Objects), (*manifest.Object).IsBackend)
			if len(queries) == 0 {
				return errors.New("the files hold no CachedQuery")
			}
			run := &queryRun{
				reader:      set.Reader(sync.OnceValues(func() (client.Reader, error) { return from.connect() })),
				connections: map[types.NamespacedName]*connection{},
				explain:     explain,
			}
			defer run.close()
			return run.all(cmd.Context(), queries, cmd.OutOrStdout(), output)
		},
	}
	paths.addFlag(cmd)
	output.addFlag(cmd)
	from.addFlags(cmd)
	cmd.Flags().BoolVar(&explain, "explain", false, "Also print the SQL, the server's plan for it, and advice")
	return cmd
}

// queryRun is one run of the command.
type queryRun struct {
	reader      client.Reader
	connections map[types.NamespacedName]*connection
	explain     bool
}

// connection is a backend, connected. One that failed is not tried again for each of its queries.
type connection struct {
	backend v1alpha1.CacheBackend
	pool    *database.Pool
	// missing is why there is no backend, and unreachable why there is no connection.
	missing, unreachable error
}

func (r *queryRun) all(ctx context.Context, queries []*manifest.Object, out io.Writer, output format) (failed error) {
	for _, object := range queries {
		record := queryRecord{Name: object.Name, Namespace: object.Namespace}
		err := r.one(ctx, object, &record)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			record.Error, failed = err.Error(), errReported
		}
		if output == formatText {
			r.printText(out, record)
		} else if err := printJSON(out, record); err != nil {
			return err
		}
	}
	return failed
}

func (r *queryRun) one(ctx context.Context, object *manifest.Object, record *queryRecord) error {
	if object.Query == nil {
		var faults []string
		for _, fault := range object.Faults {
			faults = append(faults, fault.Error())
		}
		return errors.New(strings.Join(faults, "; "))
	}
	at := r.connect(ctx, object.BackendName())
	if at.missing != nil {
		return fmt.Errorf("%s: %w", object.Position, at.missing)
	}
	compiled, err := object.Compile(&at.backend.Spec, time.Now().UTC())
	if err != nil {
		return err
	}
	record.RedisKey = compiled.RedisKey
	if err = at.unreachable; err == nil {
		err = r.build(ctx, at, object, compiled, record)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", object.Position, err)
	}
	return nil
}

func (r *queryRun) build(ctx context.Context, at *connection, object *manifest.Object, compiled *plan.Plan, record *queryRecord) error {
	spec, mysql := &object.Query.Spec, &at.backend.Spec.MySQL
	read := func(do func(context.Context, database.Querier) error) error {
		return at.pool.Read(ctx, database.Limits{Database: mysql.Database, Timeout: spec.Timeout.Value(), Slots: int(mysql.MaxConcurrentQueries)}, do)
	}
	if compiled.NeedsSiteZone {
		err := read(func(ctx context.Context, db database.Querier) error {
			zone, err := wpquery.SiteZone(ctx, db, wpquery.Site{WordPress: at.backend.Spec.WordPress, BlogID: spec.BlogID})
			if err == nil {
				compiled, err = object.Compile(&at.backend.Spec, time.Now().In(zone))
			}
			return err
		})
		if err != nil {
			return err
		}
		record.RedisKey = compiled.RedisKey
	}

	var built plan.Built
	began := time.Now()
	err := read(func(ctx context.Context, db database.Querier) (err error) {
		built, err = compiled.Build(ctx, db)
		return err
	})
	took := time.Since(began)
	record.Milliseconds = float64(took.Microseconds()) / 1000
	record.Rows, record.Bytes, record.SQL = built.Rows, len(built.Value), strings.Join(built.SQL, ";\n")
	// A query that times out is the one whose plan is wanted most.
	if !r.explain || err != nil && !errors.Is(err, database.ErrTimeout) {
		return err
	}
	unexplained := read(func(ctx context.Context, db database.Querier) error {
		advice, err := compiled.Advise(ctx, db, built)
		record.Explain, record.Advice = advice.Explain, advice.Notes
		return err
	})
	if err != nil && unexplained != nil {
		return fmt.Errorf("%w, and it cannot be explained: %w", err, unexplained)
	}
	if cost := plan.CostAdvice(took, spec.TTL.Value()); cost != "" && err == nil {
		record.Advice = append(record.Advice, cost)
	}
	return cmp.Or(err, unexplained)
}

func (r *queryRun) connect(ctx context.Context, name types.NamespacedName) *connection {
	if known, ok := r.connections[name]; ok {
		return known
	}
	at := &connection{}
	r.connections[name] = at
	if at.missing = r.reader.Get(ctx, name, &at.backend); at.missing != nil {
		return at
	}
	mysql := &at.backend.Spec.MySQL
	server, err := backend.ResolveMySQL(ctx, r.reader, name.Namespace, mysql)
	if err == nil {
		at.pool, err = database.Open(server)
	}
	if err == nil {
		// The operator's connections are open already, so signing in and this check are no part of a rebuild's time.
		err = at.pool.Read(ctx, database.Limits{Database: mysql.Database, Timeout: time.Minute}, func(ctx context.Context, db database.Querier) error {
			_, err := plan.CheckCharset(ctx, db, &at.backend.Spec)
			return err
		})
	}
	at.unreachable = err
	return at
}

func (r *queryRun) close() {
	for _, at := range r.connections {
		if at.pool != nil {
			at.pool.Close()
		}
	}
}

func (r *queryRun) printText(out io.Writer, record queryRecord) {
	name := record.Namespace + "/" + record.Name
	switch {
	case record.Error != "" && record.Name == "":
		printLine(out, "error: %s", record.Error)
	case record.Error != "":
		printLine(out, "%s: error: %s", name, record.Error)
	default:
		printLine(out, "%s: %s, %d bytes in %.1f ms for %s",
			name, counted(record.Rows, "row", "rows"), record.Bytes, record.Milliseconds, record.RedisKey)
	}
	if !r.explain {
		return
	}
	section := func(title string, lines ...string) {
		if text := strings.Join(lines, "\n"); text != "" {
			printLine(out, "  %s:", title)
			printLines(out, "    ", text)
		}
	}
	section("SQL", record.SQL)
	section("Plan", record.Explain...)
	section("Advice", record.Advice...)
}
