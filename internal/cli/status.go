package cli

import (
	"cmp"
	"context"
	"io"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
)

func newStatusCommand() *cobra.Command {
	var (
		from     selection
		output   format
		watching bool
	)
	cmd := &cobra.Command{
		Use:     "status [NAME...]",
		Short:   "List the entries, problems first",
		Long:    "List CachedQueries, problems first. Rows and times are the samples in their status; live figures are metrics.",
		Example: "  keepwarm status -A\n  keepwarm status -n shop --watch",
		RunE: func(cmd *cobra.Command, args []string) error {
			picked, err := from.open(cmd.Context(), args)
			if err != nil {
				return err
			}
			if len(picked.queries) == 0 {
				printLine(cmd.ErrOrStderr(), "There is no CachedQuery %s.", picked.where())
			}
			entries := make([]entry, len(picked.queries))
			for i := range picked.queries {
				entries[i] = entryOf(&picked.queries[i])
			}
			slices.SortFunc(entries, problemsFirst)
			printer := newEntryPrinter(cmd.OutOrStdout(), output, from.allNamespaces)
			if err := printer.print(entries...); err != nil || !watching {
				return err
			}
			return printer.printChanges(cmd.Context(), picked, entries)
		},
	}
	from.addFlags(cmd)
	output.addFlag(cmd)
	cmd.Flags().BoolVarP(&watching, "watch", "w", false, "After the list, print each entry again when it changes")
	return cmd
}

type entryPrinter struct {
	table
	format format
	// firstColumn skips the namespace where there is only one.
	firstColumn int
}

func newEntryPrinter(out io.Writer, output format, allNamespaces bool) *entryPrinter {
	printer := &entryPrinter{table: table{out: out}, format: output}
	if !allNamespaces {
		printer.firstColumn = 1
	}
	return printer
}

func (p *entryPrinter) print(entries ...entry) error {
	var rows [][]string
	for _, e := range entries {
		if p.format == formatText {
			rows = append(rows, cellsOf(e)[p.firstColumn:])
		} else if err := printJSON(p.out, e); err != nil {
			return err
		}
	}
	if len(rows) > 0 && p.widths == nil {
		header := []string{"NAMESPACE", "NAME", "STATE", "TTL", "FRESHNESS", "REFRESHED", "ROWS", "TOOK", "KEY OR PROBLEM"}
		rows = slices.Insert(rows, 0, header[p.firstColumn:])
	}
	p.table.print(rows...)
	return nil
}

func (p *entryPrinter) printChanges(ctx context.Context, picked *selected, entries []entry) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	printed := map[types.NamespacedName]entry{}
	for _, e := range entries {
		printed[types.NamespacedName{Namespace: e.Namespace, Name: e.Name}] = e
	}
	picked.follow(ctx, func(query *v1alpha1.CachedQuery, deleted bool) {
		name, e := types.NamespacedName{Namespace: query.Namespace, Name: query.Name}, entryOf(query)
		if deleted {
			e.State, e.Reason, e.Message = stateDeleted, "", "the entry lapses at its TTL"
			defer delete(printed, name)
		}
		if err == nil && !reflect.DeepEqual(printed[name], e) {
			printed[name] = e
			if err = p.print(e); err != nil {
				stop()
			}
		}
	})
	return err
}

func cellsOf(e entry) []string {
	const unknown = "-"
	refreshed, rows, detail := unknown, unknown, e.RedisKey
	if e.LastRefreshTime != nil {
		refreshed = duration.HumanDuration(max(0, time.Since(e.LastRefreshTime.Time))) + " ago"
	}
	if e.Rows != nil {
		rows = strconv.FormatInt(*e.Rows, 10)
	}
	if e.State != stateReady {
		detail = e.problem()
	}
	return []string{
		e.Namespace, e.Name, string(e.State), string(e.TTL), cmp.Or(string(e.Freshness), unknown), refreshed, rows, cmp.Or(e.Duration, unknown), detail,
	}
}
