package manifest

import (
	"fmt"
	"regexp"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/plan"
)

var (
	// plainNumber has no octal, exponent or separator, and exactNumber no trailing zero either.
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	exactNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d*[1-9])?$`)
	hashWord    = regexp.MustCompile(`^#\S`)
	// booleanWord is text in YAML 1.2, and a boolean to kubectl.
	booleanWord = regexp.MustCompile(`^(y|Y|yes|Yes|YES|n|N|no|No|NO|on|On|ON|off|Off|OFF)$`)
)

// checkSpelling refuses text that YAML has turned into another value, such as a slug 010 into the number 8.
func (o *Object) checkSpelling(site *v1alpha1.WordPress) error {
	var retyped *yamlv3.Node
	if _, args := lookup(o.tree, "spec.args"); args != nil {
		if name := commentedOut(unalias(args), site); name != nil {
			return Finding{Position: o.document.position(name.Line), Message: fmt.Sprintf(
				"YAML takes %s for a comment, which leaves %s out: put it in quotes", name.LineComment, name.Value)}
		}
		retyped = retypedArg(args, "", exactNumber, site)
	}
	if _, params := lookup(o.tree, "spec.sql.params"); params != nil {
		for _, param := range unalias(params).Content {
			if param = unalias(param); isRespelled(param, plainNumber) || param.Style == 0 && booleanWord.MatchString(param.Value) {
				retyped = param
				break
			}
		}
	}
	if retyped == nil {
		return nil
	}
	return Finding{Position: o.document.position(retyped.Line), Message: fmt.Sprintf(
		"YAML does not keep %s as it is written: put it in quotes if it is text, or write a plain number, true or false", retyped.Value)}
}

// commentedOut returns the name of an arg such as meta_value: #fff, which reaches the operator as no arg at all.
func commentedOut(args *yamlv3.Node, site *v1alpha1.WordPress) *yamlv3.Node {
	for pair := range slices.Chunk(args.Content, 2) {
		if name := pair[0]; len(pair) == 2 && pair[1].Tag == "!!null" && hashWord.MatchString(name.LineComment) && plan.TakesText(name.Value, site) {
			return name
		}
	}
	return nil
}

func retypedArg(node *yamlv3.Node, name string, allowed *regexp.Regexp, site *v1alpha1.WordPress) *yamlv3.Node {
	node = unalias(node)
	if isRespelled(node, allowed) && plan.TakesText(name, site) {
		return node
	}
	if node.Kind == yamlv3.MappingNode {
		// A clause with a type casts its value, so 9.50 is 9.5.
		for _, cast := range []string{"type", "meta_type"} {
			if _, given := member(node, cast); given != nil && given.Value != "CHAR" {
				allowed = plainNumber
			}
		}
	}
	for i, child := range node.Content {
		if node.Kind == yamlv3.MappingNode {
			if i%2 == 0 {
				continue
			}
			name = node.Content[i-1].Value
		}
		if found := retypedArg(child, name, allowed, site); found != nil {
			return found
		}
	}
	return nil
}

func isRespelled(node *yamlv3.Node, allowed *regexp.Regexp) bool {
	return (node.Tag == "!!int" || node.Tag == "!!float") && !allowed.MatchString(node.Value)
}
