package install_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keepwarm/keepwarm/test/stack"
)

// permission reads as "verb group/resource".
func permission(verb, group, resource string) string { return verb + " " + path.Join(group, resource) }

// requests returns what the operator has asked of the API server, and whether it was ever refused.
func (i *installation) requests() (refused map[string]bool) {
	log, err := os.ReadFile(i.auditLog)
	must(i.t, err)
	refused = map[string]bool{}
	for line := range strings.Lines(string(log)) {
		var event struct {
			Verb        string
			User        struct{ Username string }
			ObjectRef   struct{ APIGroup, Resource, Subresource string }
			Annotations map[string]string
		}
		if !strings.HasSuffix(line, "\n") {
			break // The server is writing it.
		}
		must(i.t, json.Unmarshal([]byte(line), &event))
		if event.User.Username == "system:serviceaccount:"+i.namespace+":"+i.pod.ServiceAccountName {
			ref := event.ObjectRef
			request := permission(event.Verb, ref.APIGroup, path.Join(ref.Resource, ref.Subresource))
			refused[request] = refused[request] || event.Annotations["authorization.k8s.io/decision"] != "allow"
		}
	}
	return refused
}

func (i *installation) checkNothingWasRefused() {
	requests := i.requests()
	if len(requests) == 0 {
		i.t.Error("the audit log has no request of the operator's")
	}
	for request, refused := range requests {
		if refused {
			i.t.Errorf("the operator may not %s", request)
		}
	}
}

// granted returns the permissions of every role that is bound to the operator's account by name.
func (i *installation) granted() map[string]bool {
	var bindings rbacv1.RoleBindingList
	must(i.t, json.Unmarshal([]byte(i.kubectl("get", "rolebindings,clusterrolebindings", "-A", "-o=json")), &bindings))
	account := rbacv1.Subject{Kind: "ServiceAccount", Namespace: i.namespace, Name: i.pod.ServiceAccountName}
	granted := map[string]bool{}
	for _, binding := range bindings.Items {
		if !slices.Contains(binding.Subjects, account) {
			continue
		}
		var role rbacv1.Role
		must(i.t, json.Unmarshal([]byte(i.kubectl("get", binding.RoleRef.Kind, binding.RoleRef.Name, "-n", i.namespace, "-o=json")), &role))
		for _, rule := range role.Rules {
			addPermissions(granted, rule)
		}
	}
	return granted
}

func addPermissions(set map[string]bool, rule rbacv1.PolicyRule) {
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				set[permission(verb, group, resource)] = true
			}
		}
	}
}

func (i *installation) checkEveryGrantWasUsed() {
	granted := i.granted()
	if len(granted) == 0 {
		i.t.Fatal("no role is bound to the operator's account")
	}
	// client-go lists only if the server cannot stream a watch's first objects.
	goesWith := strings.NewReplacer("list ", "watch ")
	stack.Eventually(i.t, patience, func() error {
		unused := maps.Clone(granted)
		for request := range i.requests() {
			maps.DeleteFunc(unused, func(grant string, _ bool) bool { return grant == request || goesWith.Replace(grant) == request })
		}
		if len(unused) > 0 {
			return fmt.Errorf("granted but never used: %q", slices.Sorted(maps.Keys(unused)))
		}
		return nil
	})
}

// checkUserRoles finds what the built-in roles gain as the aggregation controller does, since none runs here.
func (i *installation) checkUserRoles() {
	gained := map[string]bool{}
	for _, builtIn := range []string{"view", "edit", "admin"} {
		var roles rbacv1.ClusterRoleList
		must(i.t, i.Client.List(i.t.Context(), &roles, client.MatchingLabels{
			"rbac.authorization.k8s.io/aggregate-to-" + builtIn: "true", "app.kubernetes.io/name": "keepwarm",
		}))
		for _, role := range roles.Items {
			for _, rule := range role.Rules {
				addPermissions(gained, rule)
			}
		}
	}
	want := []string{
		"get keepwarm.dev/cachebackends", "get keepwarm.dev/cachedqueries",
		"list keepwarm.dev/cachebackends", "list keepwarm.dev/cachedqueries",
		"watch keepwarm.dev/cachebackends", "watch keepwarm.dev/cachedqueries",
	}
	if got := slices.Sorted(maps.Keys(gained)); !slices.Equal(got, want) {
		i.t.Errorf("the built-in roles gain %q, want %q", got, want)
	}

	i.kubectl("create", "rolebinding", "author", "--clusterrole=keepwarm-query-editor", "--user=author")
	for kind, want := range map[string]string{"cachedqueries": "yes\n", "cachebackends": "no\n"} {
		// kubectl exits with 1 for a no.
		if got, _ := i.Kubectl(i.t.Context(), "auth", "can-i", "create", kind, "--as=author"); got != want {
			i.t.Errorf("may a query editor create %s? %q, want %q", kind, got, want)
		}
	}
}
