package controllers

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"
	"k8s.io/client-go/tools/reference"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
)

// announce creates a transition's Event. client-go's recorder would start a goroutine for each, without limit,
// and keep it for minutes in order to merge repeats, which it never finds once the object has a new version.
func (w *statusWriter) announce(ctx context.Context, object client.Object, t transition) error {
	regarding, err := reference.GetReference(w.client.Scheme(), object)
	if err != nil {
		return err
	}
	now := metav1.NowMicro()
	return w.client.Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: regarding.Namespace, Name: util.GenerateEventName(regarding.Name, now.UnixNano())},
		EventTime:  now, Regarding: *regarding, Type: t.kind, Action: t.Type, Reason: t.Reason, Note: t.Message,
		ReportingController: "keepwarm", ReportingInstance: fmt.Sprintf("%.128s", w.lease.lock.Identity()),
	})
}

// transition is a condition that is worth an Event of the given kind.
type transition struct {
	metav1.Condition
	kind string
}

// Conditions that only repeat Ready, and reasons that pass by themselves, get no Event.
var (
	echoes       = []string{v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled}
	quietReasons = []string{
		v1alpha1.ReasonBuilding, v1alpha1.ReasonConnecting, v1alpha1.ReasonRebuildLate, v1alpha1.ReasonReadsUnknown, v1alpha1.ReasonWaiting,
		v1alpha1.ReasonFound, v1alpha1.ReasonNotFound, v1alpha1.ReasonTracking,
	}
	// troubles are the conditions whose presence is bad news. For the others, it is their being false.
	troubles = []string{v1alpha1.ConditionStale, v1alpha1.ConditionUnread, v1alpha1.ConditionMemoryPressure}
)

func transitions(before, after []metav1.Condition) []transition {
	var found []transition
	for _, condition := range after {
		old := meta.FindStatusCondition(before, condition.Type)
		changed := old == nil || old.Status != condition.Status || old.Reason != condition.Reason
		if condition.Type == v1alpha1.ConditionReady && condition.Status == metav1.ConditionTrue && failing(before) && !failing(after) {
			changed = true
		}
		if !changed || slices.Contains(echoes, condition.Type) || slices.Contains(quietReasons, condition.Reason) {
			continue
		}
		kind := corev1.EventTypeNormal
		if slices.Contains(troubles, condition.Type) || condition.Status == metav1.ConditionFalse && condition.Reason != string(v1alpha1.SourceNone) {
			kind = corev1.EventTypeWarning
		}
		found = append(found, transition{condition, kind})
	}
	return found
}

func failing(conditions []metav1.Condition) bool {
	stale := meta.FindStatusCondition(conditions, v1alpha1.ConditionStale)
	return stale != nil && stale.Reason != v1alpha1.ReasonRebuildLate
}
