package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
)

// refreshSlack is the time, beyond a query's own timeout, in which the operator should take up and report a request.
const refreshSlack = 30 * time.Second

func newRefreshCommand() *cobra.Command {
	var (
		from    selection
		all     bool
		waiting bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "refresh (NAME... | -l SELECTOR | --all)",
		Short: "Rebuild entries now, and wait for them",
		Long: "Ask the operator for one rebuild of each entry, and wait until it is done. Readers keep the old value meanwhile.\n" +
			"The exit status is 1 if a rebuild fails or an object is suspended or stalled.",
		Example: "  keepwarm refresh new-products\n  keepwarm refresh -n shop --all",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && from.labels == "" && !all {
				return errors.New("name the CachedQueries to refresh, or pass --selector or --all")
			}
			picked, err := from.open(cmd.Context(), args)
			if err != nil {
				return err
			}
			if len(picked.queries) == 0 {
				return errors.New("no CachedQuery matches " + picked.where())
			}
			run := &refresh{picked: picked, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), pending: map[string]request{}}
			run.ask(cmd.Context())
			if waiting {
				run.wait(cmd.Context(), timeout)
			} else {
				for _, name := range slices.Sorted(maps.Keys(run.pending)) {
					printLine(run.stdout, "%s: refresh requested", name)
				}
			}
			return run.err
		},
	}
	from.addFlags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "Refresh every CachedQuery")
	cmd.Flags().BoolVar(&waiting, "wait", true, "Wait for the rebuilds")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "How long to wait (default: the queries' timeout, 30s, and 1s for each query)")
	return cmd
}

// refresh is one run of the command.
type refresh struct {
	picked         *selected
	stdout, stderr io.Writer
	pending        map[string]request
	err            error
}

type request struct {
	// replaced is the annotation's value before this request.
	replaced string
	timeout  time.Duration
	// last is the entry as it was last seen.
	last entry
}

func (r *refresh) ask(ctx context.Context) {
	token := time.Now().UTC().Format(metav1.RFC3339Micro)
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.RefreshAnnotation, token))
	for i := range r.picked.queries {
		query := &r.picked.queries[i]
		name := client.ObjectKeyFromObject(query).String()
		asked := request{replaced: query.Annotations[v1alpha1.RefreshAnnotation], timeout: query.Spec.Timeout.Value(), last: entryOf(query)}
		err := obstacle(asked.last)
		if err == nil {
			err = r.picked.kube.Patch(ctx, query, patch, client.FieldOwner("keepwarm"))
		}
		if err != nil {
			r.fail(name, err)
			continue
		}
		r.pending[name] = asked
	}
}

// obstacle says why the operator will not rebuild the entry. A rejected statement
// and a difference from the site are worth another try, since their cause lies outside the spec.
func obstacle(e entry) error {
	switch {
	case e.State == stateSuspended:
		return errors.New("it is suspended: set spec.suspend to false")
	case e.State == stateStalled && e.Reason != v1alpha1.ReasonQueryFailed && e.Reason != v1alpha1.ReasonDiffersFromSite:
		return errors.New("it is stalled: " + e.problem())
	}
	return nil
}

func (r *refresh) wait(ctx context.Context, timeout time.Duration) {
	if len(r.pending) == 0 {
		return
	}
	if timeout <= 0 {
		for _, asked := range r.pending {
			timeout = max(timeout, asked.timeout+refreshSlack+time.Duration(len(r.pending))*time.Second)
		}
	}
	ctx, stop := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no rebuild was reported within %s", timeout))
	defer stop()
	r.picked.follow(ctx, func(query *v1alpha1.CachedQuery, deleted bool) {
		name := client.ObjectKeyFromObject(query).String()
		asked, isPending := r.pending[name]
		if !isPending {
			return
		}
		switch done, err := asked.outcome(query, deleted); {
		case err != nil:
			r.fail(name, err)
		case done:
			printLine(r.stdout, "%s: refreshed%s", name, figures(&query.Status))
		default:
			asked.last = entryOf(query)
			r.pending[name] = asked
			return
		}
		if delete(r.pending, name); len(r.pending) == 0 {
			stop()
		}
	})
	for _, name := range slices.Sorted(maps.Keys(r.pending)) {
		why := "check that the operator runs and serves this namespace"
		if last := r.pending[name].last; last.hasFault() {
			why = last.problem()
		}
		r.fail(name, fmt.Errorf("%w: %s", context.Cause(ctx), why))
	}
}

// outcome takes the answer to a later request, which someone else put in place of this one, as its own.
func (asked request) outcome(query *v1alpha1.CachedQuery, deleted bool) (done bool, err error) {
	e, token := entryOf(query), query.Annotations[v1alpha1.RefreshAnnotation]
	switch {
	case deleted:
		return true, errors.New("it was deleted")
	case token == "" || token == asked.replaced || token != query.Status.LastHandledRefresh || e.State == statePending:
		return false, obstacle(e)
	case e.hasFault():
		return true, errors.New("the rebuild failed: " + e.problem())
	}
	return true, nil
}

func figures(status *v1alpha1.CachedQueryStatus) string {
	if status.Rows == nil {
		return ""
	}
	return fmt.Sprintf(", %s in %s", counted(int(*status.Rows), "row", "rows"), status.Duration)
}

func (r *refresh) fail(name string, err error) {
	printLine(r.stderr, "%s: error: %v", name, err)
	r.err = errReported
}
