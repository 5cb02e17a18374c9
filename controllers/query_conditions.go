package controllers

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/backend"
	"github.com/keepwarm/keepwarm/internal/plan"
	"github.com/keepwarm/keepwarm/internal/warmer"
)

const (
	// A value that is on its way is reported as missing only after firstValueWithin or, if it was lost,
	// refillWithin. Most arrive sooner, and a flush then costs the API server nothing.
	firstValueWithin = time.Second
	refillWithin     = 10 * time.Second
)

// describeQuery returns the status that the query should have, and how long to wait before writing it.
func describeQuery(query *v1alpha1.CachedQuery, report *backend.QueryReport, now metav1.Time) (v1alpha1.CachedQueryStatus, time.Duration) {
	old, entry := &query.Status, report.Entry
	status := *old
	status.ObservedGeneration = query.Generation
	status.Freshness = cmp.Or(report.Freshness, old.Freshness)
	if report.RedisKey != "" && report.RedisKey != old.RedisKey {
		status.RedisKey, status.LastRefreshTime, status.Rows, status.Bytes, status.Duration, status.Advice = report.RedisKey, nil, nil, 0, "", nil
	}
	if entry != nil {
		status.LastHandledRefresh = cmp.Or(entry.Answered, old.LastHandledRefresh)
		addSamples(&status, entry, query.Spec.TTL.Value())
	}

	c := conditions{generation: query.Generation, now: now, before: old.Conditions}
	var patience time.Duration
	switch problem := problemOf(report); {
	case query.Spec.Suspend:
		c.add(v1alpha1.ConditionSuspended, metav1.ConditionTrue, v1alpha1.ReasonSuspended, "spec.suspend is true, so the entry lapses at its TTL")
	case entry != nil && entry.Current && (report.Problem == nil || !report.Problem.Final):
		c.add(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonWarm, "read it with "+report.ReadWith)
		addStale(&c, report, problem)
		addUnread(&c, entry)
	case problem != nil:
		c.notReady(problem)
		addStale(&c, report, problem)
	default:
		c.notReady(delayOf(report, v1alpha1.ReasonBuilding, "the value is being built"))
		switch {
		case entry == nil:
			patience = firstValueWithin
		case old.ObservedGeneration == query.Generation && old.RedisKey == status.RedisKey:
			patience = refillWithin - entry.For
		default:
			patience = firstValueWithin - entry.For
		}
	}
	status.Conditions = c.list
	return status, patience
}

// problemOf is what keeps the query's value from being built, or nil.
func problemOf(report *backend.QueryReport) *backend.Problem {
	entry := report.Entry
	switch {
	case entry == nil, report.Problem != nil && report.Problem.Final:
		return report.Problem
	case entry.Rival != "":
		return backend.KeyConflict(report.RedisKey, entry.Rival)
	case entry.History == warmer.Conceded:
		return &backend.Problem{Reason: v1alpha1.ReasonDiffersFromSite, Final: true, Message: "twice the site has stored other posts, or another order, under this key " +
			"than WordPress core would return, so a plugin probably filters the query, and the key is left to the site: " +
			"state the filtered query as sql, or compare again with keepwarm refresh"}
	case report.Problem != nil:
		return report.Problem
	case entry.Failure.Reason != "":
		return &backend.Problem{Reason: entry.Failure.Reason, Message: entry.Failure.Message, Final: entry.Failure.Final}
	case entry.History == warmer.Contested:
		return &backend.Problem{Reason: v1alpha1.ReasonComparingWithSite, Message: "the site had stored other posts, or another order, under this key, " +
			"so the key is left alone until the site stores its list afresh: open a page that runs the query"}
	}
	return nil
}

// delayOf is why a query without a problem waits for its value: the usual reason, unless Redis is full.
func delayOf(report *backend.QueryReport, reason, message string) *backend.Problem {
	if report.RedisFull {
		reason, message = v1alpha1.ReasonRedisFull, redisFullMessage
	}
	return &backend.Problem{Reason: reason, Message: message}
}

func addSamples(status *v1alpha1.CachedQueryStatus, entry *warmer.Observation, ttl time.Duration) {
	if entry.Built.IsZero() {
		return
	}
	status.LastRefreshTime = new(metav1.NewTime(entry.Built).Rfc3339Copy())
	status.Rows, status.Bytes, status.Duration = new(entry.Rows), entry.Bytes, entry.Took.Round(10*time.Microsecond).String()
	status.Advice = nil
	for note := range strings.SplitSeq(entry.Advice+"\n"+plan.CostAdvice(entry.Took, ttl), "\n") {
		if note != "" {
			status.Advice = append(status.Advice, note)
		}
	}
}

func addStale(c *conditions, report *backend.QueryReport, problem *backend.Problem) {
	switch entry := report.Entry; {
	case entry == nil || !entry.Present:
	case problem != nil:
		c.add(v1alpha1.ConditionStale, statusOf(entry.Stale), problem.Reason, "the last good value is kept: "+problem.Message)
	case entry.Stale:
		delay := delayOf(report, v1alpha1.ReasonRebuildLate, "the value is kept past its TTL until its rebuild, which is slow or queued, ends")
		c.add(v1alpha1.ConditionStale, metav1.ConditionTrue, delay.Reason, delay.Message)
	}
}

func addUnread(c *conditions, entry *warmer.Observation) {
	switch unread, known := entry.Unread(); {
	case !known:
		c.add(v1alpha1.ConditionUnread, metav1.ConditionUnknown, v1alpha1.ReasonReadsUnknown, "Redis refuses OBJECT IDLETIME and OBJECT FREQ")
	case unread:
		c.add(v1alpha1.ConditionUnread, metav1.ConditionTrue, v1alpha1.ReasonNoReads, fmt.Sprintf(
			"nothing has read the key for %.0f minutes: check the backend's keyPrefix and dropIn, and the order and types of the args", warmer.UnreadAfter.Minutes()))
	}
}
