package controllers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/backend"
)

// statusWriter writes the status of both kinds, and the Events of their transitions.
type statusWriter struct {
	client   client.Client
	lease    *lease
	registry *backend.Registry
}

// speaks is the Lease's, for the named backend.
func (w *statusWriter) speaks(ctx context.Context, name backend.Name, lostRedis time.Time) bool {
	var object v1alpha1.CacheBackend
	shownReady := !lostRedis.IsZero() && w.client.Get(ctx, name, &object) == nil &&
		object.Status.ObservedGeneration == object.Generation && meta.IsStatusConditionTrue(object.Status.Conditions, v1alpha1.ConditionReady)
	return w.lease.speaks(lostRedis, shownReady)
}

// write patches the status of old to that of updated, unless the object has changed meanwhile.
func (w *statusWriter) write(ctx context.Context, old, updated client.Object, before, after []metav1.Condition) ctrl.Result {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	err := w.client.Status().Patch(ctx, updated, client.MergeFromWithOptions(old, client.MergeFromWithOptimisticLock{}))
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// The watch is about to bring the news.
	case err != nil:
		// The error back-off would leave status behind for minutes after an outage.
		ctrl.LoggerFrom(ctx).Info("could not write status", "error", err)
		return ctrl.Result{RequeueAfter: apiTimeout}
	default:
		for _, t := range transitions(before, after) {
			if err := w.announce(ctx, updated, t); err != nil {
				ctrl.LoggerFrom(ctx).Info("could not create an Event", "error", err)
			}
		}
	}
	return ctrl.Result{}
}
