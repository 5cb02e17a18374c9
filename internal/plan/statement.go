package plan

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	kjson "sigs.k8s.io/json"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/changes"
	"github.com/keepwarm/keepwarm/internal/database"
	"github.com/keepwarm/keepwarm/internal/php"
)

var clockOrChance = regexp.MustCompile(`(?i)\b(?:(?:NOW|SYSDATE|CURDATE|CURTIME|RAND|UUID\w*)\s*\(|UNIX_TIMESTAMP\s*\(\s*\)|` +
	`(?:CURRENT|UTC)_(?:DATE|TIME)|LOCALTIME)`)

// statementSource answers sql.
type statementSource struct {
	text     string
	shape    v1alpha1.Shape
	reader   v1alpha1.Reader
	interest changes.Interest
	volatile bool
	// masked are the posts tables whose protected posts the statement must not see.
	masked []postsTable
	// bypasses is what might take it past those masks.
	bypasses bypasses
}

func compileStatement(spec *v1alpha1.CachedQuerySpec, backend *v1alpha1.CacheBackendSpec, _ time.Time) (compiled, error) {
	params, err := paramsOf(spec.SQL)
	if err != nil {
		return compiled{}, err
	}
	parsed, err := database.ParseSelect(spec.SQL.Query, params)
	if err != nil {
		return compiled{}, &Error{"spec.sql.query", err}
	}
	statement := &statementSource{
		text:     parsed.Text,
		shape:    spec.SQL.Shape,
		reader:   spec.Reader,
		interest: statementInterest(parsed, spec.SQL.Tables, backend),
		volatile: clockOrChance.MatchString(parsed.Text),
	}
	form := compiled{
		source:    statement,
		identity:  php.List(parsed.Text, string(spec.SQL.Shape), string(mustJSON(slices.Sorted(slices.Values(spec.SQL.Tables))))),
		hasStamps: len(statement.interest.Stamps) > 0,
	}
	switch spec.Reader {
	case v1alpha1.ReaderJSON:
		statement.masked, err = tablesToMask(parsed, backend)
		statement.bypasses = bypassesOf(parsed, spec.SQL.Tables, backend)
	case v1alpha1.ReaderWPQuery:
		form.group, form.key = pluginStatementKey(parsed.Text)
		form.source, err = compilePluginStatement(statement)
	case v1alpha1.ReaderObjectCache:
	}
	if err != nil {
		return compiled{}, &Error{"spec.sql.query", err}
	}
	return form, nil
}

func paramsOf(query *v1alpha1.SQLQuery) ([]any, error) {
	params := make([]any, len(query.Params))
	for i, param := range query.Params {
		// A null reaches us without any bytes.
		if len(param.Raw) == 0 {
			continue
		}
		err := kjson.UnmarshalCaseSensitivePreserveInts(param.Raw, &params[i])
		if number, ok := params[i].(float64); ok {
			err = checkDigitsSurvive(number)
		}
		if err != nil {
			return nil, &Error{fmt.Sprintf("spec.sql.params[%d]", i), fmt.Errorf("the value %w", err)}
		}
	}
	return params, nil
}

func (s *statementSource) read(ctx context.Context, db database.Querier) (answer, error) {
	text, err := withMasks(ctx, db, s.text, s.masked)
	if err != nil {
		return answer{sql: []string{s.text}}, err
	}
	got := answer{sql: []string{text}, interest: s.interest, volatile: s.volatile}
	result, err := db.Query(ctx, text)
	if err != nil {
		return got, err
	}
	if err := s.bypasses.refuse(ctx, db, s.text, result.Columns); err != nil {
		return got, err
	}
	result.Rows = rowsInShape(s.shape, result.Rows)
	spellOutBits(result)
	got.rows = len(result.Rows)
	if s.reader == v1alpha1.ReaderJSON {
		got.value = rowsForJSON(s.shape, result)
	} else {
		got.value = wpdbValue(s.shape, result)
	}
	return got, nil
}
