package plan

import (
	"context"
	"fmt"
	"strings"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
)

// CheckCharset refuses a site whose posts are not stored as UTF-8, unless the backend says how it connects.
// Such tables may hold UTF-8 all the same, which a connection in UTF-8 would encode a second time.
// The matter is not settled while there is no posts table, since one may yet be restored.
func CheckCharset(ctx context.Context, db database.Querier, backend *v1alpha1.CacheBackendSpec) (settled bool, err error) {
	if backend.MySQL.Charset != "" {
		return true, nil
	}
	posts := backend.WordPress.TablePrefix + "posts"
	result, err := db.Query(ctx, "SELECT character_set_name FROM information_schema.columns "+
		"WHERE table_schema = DATABASE() AND table_name = "+database.Quote(posts)+" AND column_name = 'post_content'")
	if err != nil || len(result.Rows) == 0 {
		return false, err
	}
	stored := result.Rows[0][0].String
	if strings.HasPrefix(stored, "utf8") {
		return true, nil
	}
	return false, fmt.Errorf("%w: %s is stored in %s, so its text depends on how the site connects: "+
		"set the backend's spec.mysql.charset to DB_CHARSET of wp-config.php", database.ErrRejected, posts, stored)
}
