package controllers

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/backend"
	"github.com/keepwarm/keepwarm/internal/wake"
)

const (
	// Samples are written for an object at most once per sampleEvery, and for any object at most once per sampleGap.
	sampleEvery = time.Minute
	sampleGap   = 550 * time.Millisecond
	// After delayBurst, news of a mere delay is paced as samples are. Replicas that fall behind would
	// otherwise write two statuses for each rebuild, just when there is no time for them.
	delayBurst = 100
)

// queryStatus writes a CachedQuery's status: at once on a transition, and slowly for new samples.
type queryStatus struct {
	statusWriter
	delays *rate.Limiter
}

func newQueryStatus(writer statusWriter) *queryStatus {
	return &queryStatus{writer, rate.NewLimiter(rate.Every(sampleGap), delayBurst)}
}

func (r *queryStatus) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	query, status, patience := r.judge(ctx, request.NamespacedName)
	if query == nil || !isTransition(&query.Status, &status) {
		return ctrl.Result{}, nil
	}
	if patience > 0 {
		return ctrl.Result{RequeueAfter: patience}, nil
	}
	if addsOnlyDelay(&query.Status, &status) && !r.delays.Allow() {
		return ctrl.Result{RequeueAfter: sampleEvery}, nil
	}
	return r.update(ctx, query, status), nil
}

// sampleForever brings the figures in status up to date, which no routine refresh does by itself.
func (r *queryStatus) sampleForever(ctx context.Context) error {
	for wake.Sleep(ctx, sampleEvery) {
		for _, name := range r.registry.Queries() {
			query, status, patience := r.judge(ctx, name)
			if query == nil || patience > 0 || equality.Semantic.DeepEqual(query.Status, status) {
				continue
			}
			if r.update(ctx, query, status); !wake.Sleep(ctx, sampleGap) {
				break
			}
		}
	}
	return nil
}

// judge returns the query and the status that it should have, or no query if this replica has nothing to say.
func (r *queryStatus) judge(ctx context.Context, name backend.Name) (*v1alpha1.CachedQuery, v1alpha1.CachedQueryStatus, time.Duration) {
	if !r.lease.held() {
		return nil, v1alpha1.CachedQueryStatus{}, 0
	}
	query := &v1alpha1.CachedQuery{}
	report, ok := r.registry.QueryReport(name)
	// A registry that is behind the cache fires the trigger once it has caught up.
	if !ok || r.client.Get(ctx, name, query) != nil || report.Query.UID != query.UID || report.Query.Generation != query.Generation ||
		!r.speaks(ctx, backend.Of(query), report.Unreachable) || r.backendIsOnItsWay(ctx, query, &report) {
		return nil, v1alpha1.CachedQueryStatus{}, 0
	}
	status, patience := describeQuery(query, &report, metav1.Now().Rfc3339Copy())
	return query, status, patience
}

func (r *queryStatus) backendIsOnItsWay(ctx context.Context, query *v1alpha1.CachedQuery, report *backend.QueryReport) bool {
	return report.Problem != nil && report.Problem.Reason == v1alpha1.ReasonBackendNotFound && r.client.Get(ctx, backend.Of(query), &v1alpha1.CacheBackend{}) == nil
}

func (r *queryStatus) update(ctx context.Context, query *v1alpha1.CachedQuery, status v1alpha1.CachedQueryStatus) ctrl.Result {
	updated := query.DeepCopy()
	status.DeepCopyInto(&updated.Status)
	return r.write(ctx, query, updated, query.Status.Conditions, status.Conditions)
}

func isTransition(a, b *v1alpha1.CachedQueryStatus) bool {
	return a.ObservedGeneration != b.ObservedGeneration || a.RedisKey != b.RedisKey || a.Freshness != b.Freshness ||
		a.LastHandledRefresh != b.LastHandledRefresh || !sameConditions(a.Conditions, b.Conditions)
}

// addsOnlyDelay reports whether all the news is that a generation's first value is being built, or that a rebuild is late.
// Neither belies old, which names the generation that it speaks of.
func addsOnlyDelay(old, status *v1alpha1.CachedQueryStatus) bool {
	if status.Conditions[0].Reason == v1alpha1.ReasonBuilding {
		return old.ObservedGeneration != status.ObservedGeneration
	}
	timely := *status
	timely.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), func(c metav1.Condition) bool { return c.Reason == v1alpha1.ReasonRebuildLate })
	return !isTransition(old, &timely)
}
