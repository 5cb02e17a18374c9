package wpquery

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// askKinds lists the kinds that have posts, unless the args allow only one.
// The server skips through an index for it, one step to a kind.
func (r *run) askKinds(b *batch) {
	k := r.kinds
	oneType := len(k.types) == 1 && k.mayInclude == nil && !r.identity.hasPath() // A path may lead to an attachment.
	if oneType && len(k.statuses) == 1 && k.statuses[0] != "any" && !k.inherits {
		r.present = []kind{{k.types[0], k.statuses[0]}}
		return
	}
	fold := func(name string) string { return strings.ToLower(strings.TrimRight(name, " ")) }
	b.add("post_type", "post_status", fmt.Sprintf("%s GROUP BY post_type, post_status", r.site.posts),
		func(postType, status string) { r.present = append(r.present, kind{fold(postType), fold(status)}) })
}

// admittedKinds returns those of the kinds present that pass. It refuses the query if a post
// would pass but for a type or status about which the backend declares nothing.
func (r *run) admittedKinds(ctx context.Context) ([]kind, error) {
	if r.view.singular() {
		return nil, nil
	}
	var admitted []kind
	for _, k := range r.present {
		_, knownStatus := r.site.status(k.status)
		doubtfulType := r.mayBelong(k.postType)
		doubtfulStatus := !knownStatus && r.status.byRegistration
		switch {
		case !doubtfulType && !slices.Contains(r.types, k.postType), !doubtfulStatus && !r.status.admits(k.status):
		case doubtfulType || doubtfulStatus:
			if err := r.refuseIfAny(ctx, k, doubtfulType); err != nil {
				return nil, err
			}
		default:
			admitted = append(admitted, k)
		}
	}
	return admitted, nil
}

// ofKinds tests for admitted kinds. Types and statuses are admitted separately, so any other pairing of them has no posts.
func ofKinds(kinds ...kind) condition {
	return allOf(
		oneOf("post_type", mapped(kinds, func(k kind) string { return k.postType })...),
		oneOf("post_status", mapped(kinds, func(k kind) string { return k.status })...))
}

func (r *run) refuseIfAny(ctx context.Context, k kind, byType bool) error {
	found, err := r.planner([]kind{k}, newestFirst).find(ctx, span{size: 1})
	switch {
	case err != nil || len(found) == 0:
		return err
	case byType:
		return undeclaredType(k.postType)
	}
	return undeclaredStatus(k.status)
}

// mayBelong reports whether the type is undeclared, and WordPress would include it if it is searchable.
func (r *run) mayBelong(postType string) bool {
	_, declared := r.site.postType(postType)
	return !declared && r.kinds.mayInclude != nil && r.kinds.mayInclude(postType)
}

func undeclaredType(postType string) error {
	return rejected(undeclared("posts of the type %q match, and whether WordPress includes them depends on its registration: "+
		"add it to the backend's spec.wordpress.postTypes, or name the types in post_type", postType))
}

func undeclaredStatus(status string) error {
	return rejected(undeclared("posts with the status %q match, and whether WordPress shows them depends on its registration: "+
		"add it to the backend's spec.wordpress.postStatuses, or name the statuses in post_status", status))
}
