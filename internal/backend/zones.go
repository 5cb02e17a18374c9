package backend

import (
	"context"
	"time"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/wpquery"
)

const (
	zoneLife  = time.Minute
	zoneRetry = 2 * time.Second
)

// zone is a blog's time zone, as last read.
type zone struct {
	location *time.Location
	err      error
	expires  time.Time
}

func (s *session) zone(ctx context.Context, blogID int64) (*time.Location, *Problem) {
	if s.pool == nil {
		return nil, &Problem{Reason: v1alpha1.ReasonMySQLUnavailable, Message: "the site's time zone cannot be read"}
	}
	z := s.zones[blogID]
	if time.Now().After(z.expires) {
		limits := database.Limits{Database: s.spec.MySQL.Database, Timeout: probeTimeout}
		z.err = s.pool.Read(ctx, limits, func(ctx context.Context, db database.Querier) error {
			location, err := wpquery.SiteZone(ctx, db, wpquery.Site{WordPress: s.spec.WordPress, BlogID: blogID})
			if err == nil {
				z.location = location
			}
			return err
		})
		if z.expires = time.Now().Add(zoneLife / 2); z.err != nil {
			z.expires = time.Now().Add(zoneRetry / 2)
		}
		s.zones[blogID] = z
	}
	if z.location == nil {
		return nil, &Problem{Reason: v1alpha1.ReasonQueryFailed, Message: "reading the site's time zone: " + z.err.Error()}
	}
	return z.location, nil
}
