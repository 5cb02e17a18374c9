package changes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keepwarm/keepwarm/internal/database"
)

// A transaction reaches the log before readers can see it: by microseconds as a rule, but for as long as
// a semi-synchronous commit waits or a replica lags. A rebuild in that gap would keep the old result.

// guessedDelay is the wait before the first look on a server that cannot say what it has applied.
const guessedDelay = 50 * time.Millisecond

// proof is how sure it is that readers see a transaction.
type proof int

const (
	// byWriter is certain.
	byWriter proof = iota
	// byReplica is certain of the replica that answered, but an address may stand for several.
	byReplica
	// byGuess is for readers that share the writer's storage, as Aurora's do, and for cluster nodes.
	byGuess
)

// laterLooks are the times after the first at which an entry is marked again.
func (p proof) laterLooks() []time.Duration {
	return [...][]time.Duration{
		byWriter:  nil,
		byReplica: {10 * time.Second},
		byGuess:   {time.Second, 10 * time.Second, time.Minute},
	}[p]
}

// doubt is how long after the first look a reader may still miss a change.
func (p proof) doubt() time.Duration {
	if p == byGuess {
		return time.Minute
	}
	return 0
}

// countVisible says how many of the pending transactions a read that begins now will see.
// The stream must have been in the given state before the call.
func countVisible(ctx context.Context, q database.Querier, pending []*transaction, state streamState, replica bool) (int, proof, error) {
	gtids := "@@GLOBAL.gtid_owned"
	if q.Flavor() == database.MariaDB {
		gtids = "@@GLOBAL.gtid_slave_pos"
	}
	self, err := firstRow(ctx, q, "SELECT @@server_id, @@hostname, @@port, @@innodb_read_only, "+gtids)
	if err != nil {
		return 0, 0, err
	}
	self = append(self, make([]string, 5)...)
	isWriter, sharesStorage := [3]string(self) == state.info.identity, self[3] != "0" && self[3] != "OFF"

	visible := func(t *transaction) bool { return time.Since(t.seen) >= guessedDelay }
	how := byGuess
	switch {
	case sharesStorage:
	case isWriter:
		test, err := writerTest(ctx, q, state, strings.Count(self[4], "#"))
		if err != nil {
			return 0, 0, err
		}
		if test != nil {
			visible, how = test, byWriter
		}
	case q.Flavor() == database.MariaDB && self[4] == "": // a Galera node applies writes without reaching their GTIDs
	case replica && self[0] != state.info.identity[0]:
		count, err := countApplied(ctx, q, pending)
		return count, byReplica, err
	}
	for i, t := range slices.Backward(pending) {
		if visible(t) {
			return i + 1, how, nil
		}
	}
	return 0, how, nil
}

// writerTest returns a test of whether the log's own server has committed a transaction, or nil if it does not say.
func writerTest(ctx context.Context, q database.Querier, state streamState, ownedGTIDs int) (func(*transaction) bool, error) {
	if q.Flavor() == database.MariaDB { // which tells a snapshot's place in the log
		if _, err := q.Query(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
			return nil, err
		}
		status, err := statusVariables(ctx, q, `Binlog\_snapshot\_%`)
		offset, missing := strconv.ParseUint(status["binlog_snapshot_position"], 10, 64)
		if err != nil || missing != nil {
			return nil, err
		}
		return func(t *transaction) bool { return t.end.reachedBy(status["binlog_snapshot_file"], offset) }, nil
	}

	// A transaction owns its GTID, or counts as an anonymous one, from before it is logged until it is
	// visible. Commits keep the log's order, so if n are in flight, all but the last n are visible.
	status, err := statusVariables(ctx, q, "Ongoing_anonymous_transaction_count")
	anonymous, missing := strconv.ParseUint(status["ongoing_anonymous_transaction_count"], 10, 64)
	if err != nil || missing != nil {
		return nil, err
	}
	inFlight := anonymous + uint64(ownedGTIDs)
	if inFlight > 0 && !state.info.commitsInOrder {
		return nil, nil
	}
	return func(t *transaction) bool { return t.ordinal+inFlight <= state.head.ordinal }, nil
}

// countApplied asks a replica about a few of the pending transactions, from the newest to the oldest.
func countApplied(ctx context.Context, q database.Querier, pending []*transaction) (int, error) {
	var statement strings.Builder
	statement.WriteString("SELECT CASE")
	for count := len(pending); count > 0; count /= 2 {
		fmt.Fprintf(&statement, " WHEN %s THEN %d", appliedTest(q.Flavor(), pending[count-1]), count)
	}
	answer, err := firstRow(ctx, q, statement.String()+" ELSE 0 END")
	if err != nil {
		return 0, err
	}
	count, err := strconv.ParseUint(answer[0], 10, 31)
	return min(int(count), len(pending)), err
}

func appliedTest(flavor database.Flavor, t *transaction) string {
	switch {
	case flavor == database.MariaDB:
		return fmt.Sprintf("MASTER_GTID_WAIT(%s, 0) = 0", database.Quote(t.gtid))
	case t.gtid != "":
		return fmt.Sprintf("GTID_SUBSET(%s, @@GLOBAL.gtid_executed)", database.Quote(t.gtid))
	}
	return fmt.Sprintf("SOURCE_POS_WAIT(%s, %d, 0.001) >= 0", database.Quote(t.end.file.name), t.end.offset)
}
