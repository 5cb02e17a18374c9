package controllers

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/backend"
	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/warmer"
)

var noon = metav1.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func outline(conditions []metav1.Condition) string {
	var parts []string
	for _, c := range conditions {
		parts = append(parts, fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason))
	}
	return strings.Join(parts, " ")
}

// warmQuery is a query whose status already says that it is warm.
func warmQuery() (*v1alpha1.CachedQuery, *backend.QueryReport) {
	query := &v1alpha1.CachedQuery{ObjectMeta: metav1.ObjectMeta{Generation: 1}, Spec: v1alpha1.CachedQuerySpec{TTL: "1h"}}
	report := &backend.QueryReport{RedisKey: "k", Freshness: v1alpha1.FreshnessTTL, Entry: &warmer.Observation{
		Summary: warmer.Summary{Present: true, Current: true}, Built: noon.Time, Rows: 20,
	}}
	query.Status, _ = describeQuery(query, report, noon)
	return query, report
}

func TestDescribeQuery(t *testing.T) {
	type (
		query  = v1alpha1.CachedQuery
		report = backend.QueryReport
	)
	down := &backend.Problem{Reason: v1alpha1.ReasonMySQLUnavailable}
	gone := func(r *report) { r.Entry.Present, r.Entry.Current = false, false }
	for _, c := range []struct {
		name     string
		edit     func(*query, *report)
		want     string
		patience time.Duration
		events   string
	}{
		{"a routine refresh", func(_ *query, r *report) { r.Entry.Built, r.Entry.Rows = noon.Add(time.Hour), 21 }, "", 0, ""},
		{"a flush is given time", func(_ *query, r *report) { gone(r); r.Entry.For = time.Second },
			"Ready=False/Building Reconciling=True/Building", 9 * time.Second, ""},
		{"an edit less", func(q *query, r *report) { q.Generation, r.Entry.Current = 2, false },
			"Ready=False/Building Reconciling=True/Building", time.Second, ""},
		{"a failure within the TTL", func(_ *query, r *report) { r.Problem = down },
			"Ready=True/Warm Stale=False/MySQLUnavailable", 0, "Warning/MySQLUnavailable"},
		{"and past it", func(_ *query, r *report) { r.Problem, r.Entry.Stale = down, true },
			"Ready=True/Warm Stale=True/MySQLUnavailable", 0, "Warning/MySQLUnavailable"},
		{"and past staleIfError", func(_ *query, r *report) { gone(r); r.Problem = down },
			"Ready=False/MySQLUnavailable Reconciling=True/MySQLUnavailable", 0, "Warning/MySQLUnavailable"},
		{"a slow rebuild", func(_ *query, r *report) { r.Entry.Stale = true }, "Ready=True/Warm Stale=True/RebuildLate", 0, ""},
		{"a full Redis, within the TTL", func(_ *query, r *report) { r.RedisFull = true }, "", 0, ""},
		{"a full Redis, past the TTL", func(_ *query, r *report) { r.RedisFull, r.Entry.Stale = true, true },
			"Ready=True/Warm Stale=True/RedisFull", 0, "Warning/RedisFull"},
		{"a full Redis, without the value", func(_ *query, r *report) { gone(r); r.RedisFull = true },
			"Ready=False/RedisFull Reconciling=True/RedisFull", 10 * time.Second, "Warning/RedisFull"},
		{"a statement that can never work", func(_ *query, r *report) {
			gone(r)
			r.Entry.Failure = warmer.BuildError{Reason: v1alpha1.ReasonQueryFailed, Final: true}
		}, "Ready=False/QueryFailed Stalled=True/QueryFailed", 0, "Warning/QueryFailed"},
		{"a rival", func(_ *query, r *report) { gone(r); r.Entry.Rival = "blog/a" },
			"Ready=False/KeyConflict Stalled=True/KeyConflict", 0, "Warning/KeyConflict"},
		{"suspension", func(q *query, _ *report) { q.Spec.Suspend = true }, "Suspended=True/Suspended", 0, "Normal/Suspended"},
		{"no reads", func(_ *query, r *report) { r.Entry.Quiet = warmer.UnreadAfter }, "Ready=True/Warm Unread=True/NoReads", 0, "Warning/NoReads"},
		{"no telling", func(_ *query, r *report) { r.Entry.Quiet = -1 }, "Ready=True/Warm Unread=Unknown/ReadsUnknown", 0, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			q, r := warmQuery()
			c.edit(q, r)
			status, patience := describeQuery(q, r, metav1.NewTime(noon.Add(time.Hour)))
			var got string
			if isTransition(&q.Status, &status) {
				got = outline(status.Conditions)
			}
			var events []string
			for _, event := range transitions(q.Status.Conditions, status.Conditions) {
				events = append(events, event.kind+"/"+event.Reason)
			}
			if got != c.want || patience != c.patience || strings.Join(events, " ") != c.events {
				t.Errorf("got %q after %v with the Events %q", got, patience, events)
			}
		})
	}
}

func TestOnlyNewsOfADelayIsPaced(t *testing.T) {
	type edit = func(*v1alpha1.CachedQuery, *backend.QueryReport)
	var (
		late    = func(_ *v1alpha1.CachedQuery, r *backend.QueryReport) { r.Entry.Stale = true }
		rebuilt = func(_ *v1alpha1.CachedQuery, r *backend.QueryReport) { r.Entry.Stale, r.Entry.Current = false, true }
		edited  = func(q *v1alpha1.CachedQuery, r *backend.QueryReport) { q.Generation, r.Entry.Current = 2, false }
		lost    = func(_ *v1alpha1.CachedQuery, r *backend.QueryReport) { r.Entry.Present, r.Entry.Current = false, false }
		failed  = func(_ *v1alpha1.CachedQuery, r *backend.QueryReport) {
			r.Entry.Failure.Reason = v1alpha1.ReasonQueryFailed
		}
	)
	for name, c := range map[string]struct {
		steps []edit
		paced bool
	}{
		"a late rebuild":             {[]edit{late}, true},
		"its end":                    {[]edit{late, rebuilt}, false},
		"its failure":                {[]edit{late, failed}, false},
		"a new spec on its way":      {[]edit{edited}, true},
		"its arrival":                {[]edit{edited, rebuilt}, false},
		"a loss, which belies Ready": {[]edit{lost}, false},
	} {
		query, report := warmQuery()
		var before v1alpha1.CachedQueryStatus
		for _, step := range c.steps {
			step(query, report)
			before = query.Status
			query.Status, _ = describeQuery(query, report, noon)
		}
		if !isTransition(&before, &query.Status) || addsOnlyDelay(&before, &query.Status) != c.paced {
			t.Errorf("%s: from %s to %s, want paced = %t", name, outline(before.Conditions), outline(query.Status.Conditions), c.paced)
		}
	}
}

func TestARecoveryIsAnEventAndANewPortIsNoTransition(t *testing.T) {
	query, report := warmQuery()
	report.Problem = &backend.Problem{Reason: v1alpha1.ReasonMySQLUnavailable, Message: "from port 1"}
	query.Status, _ = describeQuery(query, report, noon)
	report.Problem.Message = "from port 2"
	if status, _ := describeQuery(query, report, noon); isTransition(&query.Status, &status) {
		t.Error("a network error's text made a transition")
	}
	report.Problem = nil
	status, _ := describeQuery(query, report, noon)
	if events := transitions(query.Status.Conditions, status.Conditions); len(events) != 1 || events[0].Reason != v1alpha1.ReasonWarm {
		t.Errorf("the Events are %+v", events)
	}
}

func TestHeldBackChangesShowForAMinute(t *testing.T) {
	object := &v1alpha1.CacheBackend{}
	report := &backend.Report{Backend: object, RedisUp: true, Changes: changes.Status{Source: v1alpha1.SourceStamps, Healthy: true}}
	for _, step := range []struct {
		after          time.Duration
		heldBack, want bool
	}{{0, false, false}, {0, true, true}, {59 * time.Second, false, true}, {time.Hour, true, true}, {time.Hour, false, false}} {
		object.Status = describeBackend(object, report, step.heldBack, metav1.NewTime(noon.Add(step.after)))
		if got := outline(object.Status.Conditions); strings.Contains(got, v1alpha1.ConditionChangesHeldBack) != step.want {
			t.Errorf("at %+v: %s", step, got)
		}
	}
}

func TestAFullRedisIsNotBlamedOnTheBudget(t *testing.T) {
	object := &v1alpha1.CacheBackend{}
	status := describeBackend(object, &backend.Report{Backend: object, Health: warmer.Health{Full: true}}, true, noon)
	if got := outline(status.Conditions); got != "Ready=True/Connected MemoryPressure=True/RedisFull" {
		t.Errorf("got %s", got)
	}
}

func TestALongMessageFitsAnEvent(t *testing.T) {
	if got := truncate(strings.Repeat("日本", 1000)); len(got) > maxMessage || !utf8.ValidString(got) {
		t.Errorf("%d bytes: %q", len(got), got)
	}
}
