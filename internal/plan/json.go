package plan

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
)

// jsonDocument wraps the data for the JSON reader. The data's own bytes are the part that is equal from build to build.
func jsonDocument(data any, now time.Time) (document, content []byte, err error) {
	if !isUTF8(data) {
		return nil, nil, fmt.Errorf("%w: the result holds text that is not UTF-8, which JSON cannot carry: "+
			"if the site's text is really latin1, use a backend with spec.mysql.charset: utf8mb4", database.ErrRejected)
	}
	var out bytes.Buffer
	out.WriteString(`{"generatedAt":"` + now.UTC().Format("2006-01-02T15:04:05.000Z") + `","data":`)
	start := out.Len()
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(data); err != nil {
		return nil, nil, fmt.Errorf("%w: the result has no JSON form: %w", database.ErrRejected, err)
	}
	document = out.Bytes()
	end := len(document) - 1
	document[end] = '}' // in place of the encoder's newline
	return document, document[start:end], nil
}

// isUTF8 finds what the encoder would silently replace.
func isUTF8(data any) bool {
	switch data := data.(type) {
	case string:
		return utf8.ValidString(data)
	case []any:
		return !slices.ContainsFunc(data, func(item any) bool { return !isUTF8(item) })
	case map[string]any:
		for _, member := range data {
			if !isUTF8(member) {
				return false
			}
		}
	}
	return true
}

// postsForJSON gives $query->posts native types, and leaves out what a visitor may not see.
func postsForJSON(posts php.Value) []any {
	data := []any{}
	list, ok := posts.(*php.Array)
	if !ok {
		return data
	}
	for _, item := range list.All() {
		if post, ok := item.(*php.Object); ok {
			item = postForJSON(post)
		}
		data = append(data, item)
	}
	return data
}

func postForJSON(post *php.Object) map[string]any {
	members := make(map[string]any, len(post.Properties))
	for _, property := range post.Properties {
		switch property.Name {
		case "post_author", "comment_count":
			members[property.Name] = php.ToInt(property.Value)
		case passwordColumn:
			members["protected"] = property.Value != ""
		case "filter":
		default:
			members[property.Name] = property.Value
		}
	}
	if members["protected"] == true {
		for _, name := range protectedColumns {
			members[name] = ""
		}
	}
	return members
}

// rowsForJSON gives an SQL result native types. It drops a column named post_password, and empties
// the text beside a password, which covers copies of the posts table that the masks of protected.go do not know.
func rowsForJSON(shape v1alpha1.Shape, result database.Result) any {
	isPassword := func(name string) bool { return strings.EqualFold(name, passwordColumn) }
	fields := fieldsOf(result.Columns)
	passwordAt := slices.IndexFunc(fields, func(f field) bool { return isPassword(f.name) })
	cell := func(row []sql.NullString, f field) any {
		switch {
		case isPassword(f.name):
			return nil
		case passwordAt >= 0 && row[fields[passwordAt].column].String != "" && isProtectedColumn(f.name):
			return ""
		}
		return cellForJSON(result.Columns[f.column].Type, row[f.column])
	}

	data := make([]any, len(result.Rows))
	for i, row := range result.Rows {
		if isScalar(shape) {
			data[i] = cell(row, fields[0])
			continue
		}
		members := make(map[string]any, len(fields))
		for _, f := range fields {
			if !isPassword(f.name) {
				members[f.name] = cell(row, f)
			}
		}
		data[i] = members
	}
	switch {
	case !isSingle(shape):
		return data
	case len(data) == 0:
		return nil
	}
	return data[0]
}

func cellForJSON(columnType string, cell sql.NullString) any {
	if !cell.Valid {
		return nil
	}
	switch columnType {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "BIT", "YEAR", "FLOAT", "DOUBLE":
		return json.Number(withoutZeroFill(cell.String))
	case "JSON":
		return json.RawMessage(cell.String)
	case "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "GEOMETRY", "VECTOR":
		return []byte(cell.String)
	}
	return cell.String
}

func withoutZeroFill(number string) string {
	for len(number) > 1 && number[0] == '0' && '0' <= number[1] && number[1] <= '9' {
		number = number[1:]
	}
	return number
}

// mustJSON encodes plain data of our own, which cannot fail.
func mustJSON(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
