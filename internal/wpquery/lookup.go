package wpquery

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
)

var zoneOptions = []string{"timezone_string", "gmt_offset"}

// lookups is what one Run has learnt about the site. It notes what was used, which is what must be watched.
type lookups struct {
	*session
	registry
	now time.Time

	settings map[string]string
	used     []string
	watches  []changes.Watch
	loaded   map[int64]post
}

func newLookups(db database.Querier, site registry, now time.Time) *lookups {
	return &lookups{session: &session{db: db}, registry: site, now: now, settings: map[string]string{}, loaded: map[int64]post{}}
}

func (l *lookups) askOptions(b *batch, names ...string) {
	if len(names) > 0 {
		b.add("option_name", "option_value", fmt.Sprintf("%s WHERE option_name IN %s", l.options, sqlList(unique(names))),
			func(name, value string) { l.settings[name] = value })
	}
}

// option is get_option(), for a name that was asked for. An absent option is nil.
func (l *lookups) option(name string) php.Value {
	l.used = append(l.used, name)
	text, ok := l.settings[name]
	if !ok {
		return nil
	}
	if value, err := php.Unserialize([]byte(text)); err == nil {
		return value
	}
	return text
}

func (l *lookups) watch(t table, columns []string, where map[string][]string) {
	l.watches = append(l.watches, changes.Watch{Table: string(t), Columns: columns, Where: where})
}

// SiteZone returns the time zone that the site's options name.
func SiteZone(ctx context.Context, db database.Querier, site Site) (*time.Location, error) {
	l := newLookups(db, newRegistry(site), time.Time{})
	var b batch
	l.askOptions(&b, zoneOptions...)
	if err := b.run(ctx, l.session); err != nil {
		return nil, err
	}
	now, err := l.localNow()
	return now.Location(), err
}

func (l *lookups) localNow() (time.Time, error) {
	if name := l.option("timezone_string"); php.ToBool(name) {
		zone, err := time.LoadLocation(php.ToString(name))
		if err != nil {
			return time.Time{}, rejected(errors.New("the site's option timezone_string names no known time zone: pick one under Settings, General"))
		}
		return l.now.In(zone), nil
	}
	minutes := int(php.ToFloat(l.option("gmt_offset")) * 60)
	sign, size := '+', int(math.Abs(float64(minutes)))
	if minutes < 0 {
		sign = '-'
	}
	return l.now.In(time.FixedZone(fmt.Sprintf("%c%02d:%02d", sign, size/60, size%60), minutes*60)), nil
}

// locale is get_locale(). Few queries depend on it, so it has a round trip of its own.
func (l *lookups) locale(ctx context.Context) (string, error) {
	const name = "WPLANG"
	if !slices.Contains(l.used, name) {
		var b batch
		if l.multisite {
			b.add("meta_key", "meta_value", fmt.Sprintf("%s WHERE meta_key = '%s' ORDER BY site_id LIMIT 1", l.sitemeta, name),
				func(_, network string) { l.settings["network "+name] = network })
			l.watch(l.sitemeta, nil, map[string][]string{"meta_key": {name}})
		}
		l.askOptions(&b, name)
		if err := b.run(ctx, l.session); err != nil {
			return "", err
		}
	}
	if own := l.option(name); own != nil {
		return php.ToString(own), nil
	}
	return l.settings["network "+name], nil
}

// askAuthor finds the user with that slug. Like WordPress, it settles for user 0.
func (l *lookups) askAuthor(b *batch, slug string, id *int64) {
	if php.ToBool(slug) {
		b.add("ID", "''", fmt.Sprintf("%s WHERE user_nicename = %s ORDER BY ID LIMIT 1", l.users, literal(slug)),
			func(found, _ string) { *id = php.ToInt(found) })
		l.watch(l.users, []string{"ID", "user_nicename"}, map[string][]string{"user_nicename": {slug}})
	}
}
