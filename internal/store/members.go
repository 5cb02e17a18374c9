package store

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

// checkpointLife bounds how much of a change log a returning operator reads, before it rebuilds everything instead.
const checkpointLife = 10 * time.Minute

// Member is a replica that serves a backend.
type Member struct {
	Name string
	// Able is true if it can reach the database.
	Able bool
	// Spent is the database time that its change-driven rebuilds have taken since it started.
	Spent  time.Duration
	Lapses time.Time
}

// Heartbeat announces self as a member of fleet for lifetime; zero says goodbye.
// It returns Redis's time and the members, those that lapsed a short while ago included.
func (s *Store) Heartbeat(ctx context.Context, fleet string, self Member, lifetime time.Duration) (time.Time, []Member, error) {
	key := s.prefix + namespace + "members:" + fleet
	news := fmt.Sprintf("%t %d", self.Able, self.Spent.Microseconds())
	reply, err := heartbeatScript.Run(ctx, s.client, []string{key}, self.Name, lifetime.Milliseconds(), news, Linger.Milliseconds()).StringSlice()
	if err != nil {
		return time.Time{}, nil, err
	}
	now, err := strconv.ParseInt(reply[0], 10, 64)
	if err != nil {
		return time.Time{}, nil, err
	}
	var members []Member
	for i := 1; i < len(reply); i += 2 {
		member := Member{Name: reply[i]}
		var lapses, spent int64
		if _, err := fmt.Sscan(reply[i+1], &lapses, &member.Able, &spent); err != nil {
			return time.Time{}, nil, fmt.Errorf("reading %s: %w", key, err)
		}
		member.Lapses, member.Spent = time.UnixMicro(lapses), time.Duration(spent)*time.Microsecond
		members = append(members, member)
	}
	return time.UnixMicro(now), members, nil
}

// SaveCheckpoint keeps the place in the change log up to which the fleet has marked its entries.
func (s *Store) SaveCheckpoint(ctx context.Context, fleet, checkpoint string) error {
	return s.Write(ctx, s.checkpointKey(fleet), []byte(checkpoint), checkpointLife)
}

// Checkpoint returns what SaveCheckpoint kept, or "".
func (s *Store) Checkpoint(ctx context.Context, fleet string) (string, error) {
	values, err := s.Read(ctx, s.checkpointKey(fleet))
	if err != nil {
		return "", err
	}
	return values[0], nil
}

func (s *Store) checkpointKey(fleet string) string {
	return s.prefix + namespace + "checkpoint:" + fleet
}
