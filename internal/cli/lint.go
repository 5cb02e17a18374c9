package cli

import (
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepwarm/keepwarm/internal/manifest"
)

// lintRecord is a line of lint -o json.
type lintRecord struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	manifest.Position
	RedisKey string             `json:"redisKey,omitempty"`
	Faults   []manifest.Finding `json:"faults,omitempty"`
	Notes    []manifest.Finding `json:"notes,omitempty"`
}

func newLintCommand() *cobra.Command {
	var (
		paths     files
		output    format
		namespace string
	)
	cmd := &cobra.Command{
		Use:   "lint -f PATH",
		Short: "Check manifests offline, and print each Redis key",
		Long: "Check CachedQueries and CacheBackends as the API server and the operator would, with no cluster, MySQL or Redis.\n" +
			"Other kinds are passed over. The exit status is 1 if there is a fault.",
		Example: "  keepwarm lint -f config/samples\n  kustomize build overlays/production | keepwarm lint -f -",
		RunE: func(cmd *cobra.Command, args []string) error {
			set, err := paths.read(cmd, args, namespace)
			if err != nil {
				return err
			}
			if err := set.Lint(cmd.Context(), time.Now().UTC()); err != nil {
				return err
			}
			if output == formatText {
				printLint(cmd.OutOrStdout(), cmd.ErrOrStderr(), set.Objects)
			} else if err := printLintJSON(cmd.OutOrStdout(), set.Objects); err != nil {
				return err
			}
			if slices.ContainsFunc(set.Objects, func(o *manifest.Object) bool { return len(o.Faults) > 0 }) {
				return errReported
			}
			return nil
		},
	}
	paths.addFlag(cmd)
	output.addFlag(cmd)
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "default", "the namespace of objects that name none")
	return cmd
}

func printLintJSON(out io.Writer, objects []*manifest.Object) error {
	for _, o := range objects {
		if err := printJSON(out, lintRecord{o.Kind, o.Namespace, o.Name, o.Position, o.RedisKey, o.Faults, o.Notes}); err != nil {
			return err
		}
	}
	return nil
}

func printLint(stdout, stderr io.Writer, objects []*manifest.Object) {
	keys := [][]string{{"NAMESPACE", "NAME", "REDIS KEY"}}
	for _, object := range objects {
		if object.RedisKey != "" {
			keys = append(keys, []string{object.Namespace, object.Name, object.RedisKey})
		}
	}
	if len(keys) > 1 {
		(&table{out: stdout}).print(keys...)
	}

	// A missing backend earns each of its queries the same note.
	noted := map[[2]string]bool{}
	faults := 0
	for _, object := range objects {
		subject := ""
		if object.Name != "" {
			subject = object.NamespacedName.String() + ": "
		}
		for _, note := range object.Notes {
			if id := [2]string{object.Namespace, note.Message}; !noted[id] {
				noted[id] = true
				printLine(stderr, "%s: note: %s%s", note.Position, subject, note.Message)
			}
		}
		for _, fault := range object.Faults {
			printLine(stderr, "%s: error: %s%s", fault.Position, subject, fault.Message)
		}
		faults += len(object.Faults)
	}
	printLine(stderr, "%s checked, %s", counted(len(objects), "object", "objects"), counted(faults, "fault", "faults"))
}
