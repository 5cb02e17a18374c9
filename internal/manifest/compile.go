package manifest

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/plan"
)

var (
	sourceLine = regexp.MustCompile(`\bline (\d+)[,:]`)
	quotedName = regexp.MustCompile(`"([^"]+)"`)
)

// Compile returns the plan of an admitted query. Its error is a Finding, on the line nearest to the cause.
// It refuses more than the operator can, since the files still show how a value was spelled.
func (o *Object) Compile(backend *v1alpha1.CacheBackendSpec, now time.Time) (*plan.Plan, error) {
	if err := o.checkSpelling(&backend.WordPress); err != nil {
		return nil, err
	}
	compiled, err := plan.Compile(&o.Query.Spec, backend, now)
	if refusal, ok := errors.AsType[*plan.Error](err); ok {
		return nil, Finding{Position: o.document.position(o.lineOf(refusal)), Message: err.Error(), cause: err}
	}
	return compiled, err
}

func (o *Object) lineOf(refusal *plan.Error) int {
	line, node := lookup(o.tree, refusal.Field)
	if node == nil {
		return line
	}
	message := refusal.Err.Error()
	if match := sourceLine.FindStringSubmatch(message); match != nil && node.Style == yamlv3.LiteralStyle {
		within, _ := strconv.Atoi(match[1])
		return node.Line + within
	}
	if match := quotedName.FindStringSubmatch(message); match != nil {
		if at, found := lookup(node, match[1]); found != nil {
			return at
		}
	}
	return line
}
