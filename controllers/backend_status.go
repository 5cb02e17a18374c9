package controllers

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/backend"
	"github.com/keepwarm/keepwarm/internal/store"
)

const (
	// loadEvery paces the look at whether changes are held back, which no event announces.
	loadEvery = 2 * time.Second
	// heldBackFor is the least time for which that shows, so that a busy site does not make it flap.
	heldBackFor = time.Minute

	redisFullMessage = "Redis is out of memory and refuses writes, so rebuilds wait: raise maxmemory"
)

// backendStatus writes a CacheBackend's status, which has only transitions.
type backendStatus struct{ statusWriter }

func (r *backendStatus) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object := &v1alpha1.CacheBackend{}
	if err := r.client.Get(ctx, request.NamespacedName, object); err != nil || !r.lease.held() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	report, load, ok := r.registry.Report(request.NamespacedName)
	if !ok || report.Backend.UID != object.UID || report.Backend.Generation != object.Generation || !r.speaks(ctx, request.NamespacedName, report.Health.Unreachable) {
		return ctrl.Result{}, nil
	}

	old, status := &object.Status, describeBackend(object, &report, load.HeldBack > 0, metav1.Now().Rfc3339Copy())
	// A rotated Secret reconnects too, which is no news unless it fails.
	reconnecting := report.Connecting && old.ObservedGeneration == object.Generation
	if !reconnecting && (old.ChangeSource != status.ChangeSource || !sameConditions(old.Conditions, status.Conditions)) {
		updated := object.DeepCopy()
		status.DeepCopyInto(&updated.Status)
		r.write(ctx, object, updated, old.Conditions, status.Conditions)
	}
	return ctrl.Result{RequeueAfter: loadEvery}, nil
}

// describeBackend returns the status that the backend should have.
func describeBackend(object *v1alpha1.CacheBackend, report *backend.Report, heldBack bool, now metav1.Time) v1alpha1.CacheBackendStatus {
	status := v1alpha1.CacheBackendStatus{ObservedGeneration: object.Generation, ChangeSource: object.Status.ChangeSource}
	c := conditions{generation: object.Generation, now: now, before: object.Status.Conditions}

	switch {
	case report.Connecting:
		c.notReady(&backend.Problem{Reason: v1alpha1.ReasonConnecting, Message: "connecting to MySQL and Redis"})
		status.Conditions = c.list
		return status
	case report.Problem != nil:
		c.notReady(report.Problem)
	case report.Mismatch() != nil:
		c.notReady(report.Mismatch())
	default:
		c.add(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonConnected, "MySQL and Redis answer")
	}

	addSiteFound(&c, report)
	if changes := report.Changes; changes.Source == "" {
		c.keep(v1alpha1.ConditionFollowingChanges)
	} else {
		status.ChangeSource = changes.Source
		c.add(v1alpha1.ConditionFollowingChanges, statusOf(changes.Healthy && changes.Source != v1alpha1.SourceNone), string(changes.Source), changes.Message)
	}
	switch tracking := report.Health.Tracking; {
	case tracking == nil && report.RedisUp:
		c.add(v1alpha1.ConditionWatchingLosses, metav1.ConditionTrue, v1alpha1.ReasonTracking, "Redis reports lost keys at once")
	case store.IsRefusal(tracking):
		c.add(v1alpha1.ConditionWatchingLosses, metav1.ConditionFalse, v1alpha1.ReasonSweeping,
			"Redis refuses CLIENT TRACKING, so a sweep finds lost keys, within a second and one more per 1,000 entries: "+tracking.Error())
	default:
		c.keep(v1alpha1.ConditionWatchingLosses)
	}

	// A full Redis holds changes back too, but has a condition of its own.
	heldBack = heldBack && !report.Health.Full
	if shown := meta.FindStatusCondition(c.before, v1alpha1.ConditionChangesHeldBack); heldBack || shown != nil && now.Sub(shown.LastTransitionTime.Time) < heldBackFor {
		c.add(v1alpha1.ConditionChangesHeldBack, metav1.ConditionTrue, v1alpha1.ReasonWaiting,
			"change-driven rebuilds are waiting: for changes.budgetPercent, after a slow rebuild, or because they keep finding no change")
	}
	switch {
	case report.Health.Full:
		c.add(v1alpha1.ConditionMemoryPressure, metav1.ConditionTrue, v1alpha1.ReasonRedisFull, redisFullMessage)
	case report.Health.Evicting:
		c.add(v1alpha1.ConditionMemoryPressure, metav1.ConditionTrue, v1alpha1.ReasonEvicting,
			"Redis keeps evicting entries, so their refills are spaced out: raise maxmemory")
	}
	status.Conditions = c.list
	return status
}

func addSiteFound(c *conditions, report *backend.Report) {
	old := meta.FindStatusCondition(c.before, v1alpha1.ConditionSiteFound)
	switch mismatch := report.Mismatch(); {
	case mismatch != nil:
		c.add(v1alpha1.ConditionSiteFound, metav1.ConditionFalse, mismatch.Reason, mismatch.Message)
	case report.Site.Serializer != "":
		c.add(v1alpha1.ConditionSiteFound, metav1.ConditionTrue, v1alpha1.ReasonFound, fmt.Sprintf("the site's own entry %q is there", report.Site.Key))
	case !report.RedisUp, old != nil && old.Status == metav1.ConditionTrue && old.ObservedGeneration == c.generation:
		c.keep(v1alpha1.ConditionSiteFound)
	default:
		c.add(v1alpha1.ConditionSiteFound, metav1.ConditionFalse, v1alpha1.ReasonNotFound, fmt.Sprintf(
			"the site's own entry %q is not there: open a page of the site, then check redis.db and wordpress.dropIn, keyPrefix, tablePrefix and multisite", report.Site.Key))
	}
}
