package changes

import (
	"fmt"
	"strings"
	"time"
)

// tableName names a table in the server's spelling.
type tableName struct {
	database, table string
}

// qualify resolves "table" or "database.table".
func qualify(name, defaultDatabase string) tableName {
	if database, table, ok := strings.Cut(name, "."); ok {
		return tableName{database, table}
	}
	return tableName{defaultDatabase, name}
}

// folded is the name for matching, since some servers ignore its case.
func (n tableName) folded() tableName {
	return tableName{strings.ToLower(n.database), strings.ToLower(n.table)}
}

// rowChange is an insert, an update or a delete of one row, or of several that were merged.
type rowChange struct {
	table tableName
	// before is nil for an insert, and after for a delete. Both are nil if the rows could not be read.
	before, after []cell
	// updated marks the columns that an update may have changed.
	updated []bool
}

// merge widens the change so that it stands for another of the same kind too.
func (c *rowChange) merge(other rowChange) {
	if len(c.before) != len(other.before) || len(c.after) != len(other.after) {
		*c = rowChange{table: c.table}
		return
	}
	for _, image := range [][2][]cell{{c.before, other.before}, {c.after, other.after}} {
		for i := range image[0] {
			if image[0][i] != image[1][i] {
				image[0][i] = unknown
			}
		}
	}
	for i := range c.updated {
		c.updated[i] = c.updated[i] || other.updated[i]
	}
}

// broadChange is a change whose rows are not known. The zero value stands for anything at all.
type broadChange struct {
	// database, if set, is the only one that is affected besides those that text names. It is in lower case.
	database string
	// text is a statement in lower case.
	text string
	// namedOnly says that only the tables that text names are affected.
	namedOnly bool
	// keepsSchema says that no table's columns have changed.
	keepsSchema bool
}

func (c broadChange) affectsDatabase(database string) bool {
	return c.database == "" && c.text == "" || c.database == database || mentions(c.text, database)
}

// affects takes a folded name.
func (c broadChange) affects(name tableName) bool {
	return c.affectsDatabase(name.database) && (!c.namedOnly || name.table == AnyTable || mentions(c.text, name.table))
}

// mentions tells whether name occurs in text other than as a part of a longer word.
func mentions(text, name string) bool {
	isWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || 'a' <= text[i] && text[i] <= 'z' || '0' <= text[i] && text[i] <= '9')
	}
	for from := 0; from < len(text); from++ {
		found := strings.Index(text[from:], name)
		if found < 0 {
			return false
		}
		if from += found; !isWord(from-1) && !isWord(from+len(name)) {
			return true
		}
	}
	return false
}

// transaction is one commit in the log, or a stretch of the log that was not read. Followers share it unchanged.
type transaction struct {
	// start is the zero position if the log cannot be read again from there.
	start, end position
	// ordinal counts the stream's commits up to this one.
	ordinal uint64
	// gtid, if the server numbers its commits, is a set that a replica has once it has applied this one.
	gtid string
	// timestamp is by the server's clock, in Unix seconds, and no later than the commit.
	timestamp int64
	seen      time.Time

	rows  []rowChange
	broad []broadChange
}

// weight is a measure of the memory that the transaction takes, in rows of a usual width.
func (t *transaction) weight() int {
	weight := 1
	for _, c := range t.rows {
		weight += 1 + (len(c.before)+len(c.after))/64
	}
	for _, c := range t.broad {
		weight += 1 + len(c.text)/512
	}
	return weight
}

// mark numbers the transaction as every replica does.
func (t *transaction) mark(look int) Mark {
	const lookBits = 2
	file := t.end.file
	return Mark{
		Log: fmt.Sprintf("%d/%d/%s", file.serverID, file.created, file.name),
		Seq: t.end.offset<<lookBits | uint64(look),
		At:  t.seen,
	}
}
