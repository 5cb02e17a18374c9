package changes

import (
	"fmt"
	"strconv"
	"strings"
)

// logFile identifies a binlog file. Its name alone comes back after a failover or a reset of the log.
type logFile struct {
	name     string
	serverID uint32
	created  uint32
}

// position is a place between two transactions. The zero position is nowhere.
type position struct {
	file   logFile
	offset uint64
}

const positionFormat = "binlog %q %d %d %d"

func (p position) String() string {
	if p == (position{}) {
		return ""
	}
	return fmt.Sprintf(positionFormat, p.file.name, p.file.serverID, p.file.created, p.offset)
}

func parsePosition(text string) (position, bool) {
	var p position
	_, err := fmt.Sscanf(text, positionFormat, &p.file.name, &p.file.serverID, &p.file.created, &p.offset)
	return p, err == nil
}

// reachedBy tells whether the position is at or before an offset in a named file of the same log.
func (p position) reachedBy(name string, offset uint64) bool {
	if name == p.file.name {
		return p.offset <= offset
	}
	return fileNumber(p.file.name) < fileNumber(name)
}

func fileNumber(name string) uint64 {
	number, _ := strconv.ParseUint(name[strings.LastIndexByte(name, '.')+1:], 10, 64) // 0 sorts first
	return number
}
