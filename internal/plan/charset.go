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
func CheckCharset(ctx context.Context, db database.Querier, backend *v1alpha1.CacheBackendSpec) error {
	if backend.MySQL.Charset != "" {
		return nil
	}
	posts := backend.WordPress.TablePrefix + "posts"
	result, err := db.Query(ctx, "SELECT character_set_name FROM information_schema.columns "+
		"WHERE table_schema = DATABASE() AND table_name = "+database.Quote(posts)+" AND column_name = 'post_content'")
	if err != nil || len(result.Rows) == 0 || strings.HasPrefix(result.Rows[0][0].String, "utf8") {
		return err
	}
	return fmt.Errorf("%w: %s is stored in %s, so its text depends on how the site connects: "+
		"set the backend's spec.mysql.charset to DB_CHARSET of wp-config.php", database.ErrRejected, posts, result.Rows[0][0].String)
}
