package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepwarm/keepwarm/internal/manifest"
)

// files is the value of --filename.
type files []string

func (f *files) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP((*[]string)(f), "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
}

// read takes the arguments as paths too, since that is what the shell makes of -f *.yaml.
func (f *files) read(cmd *cobra.Command, args []string, namespace string) (*manifest.Set, error) {
	paths := slices.Concat(*f, args)
	if len(paths) == 0 {
		return nil, errors.New("name the manifests: -f FILE, -f FOLDER, or -f - for standard input")
	}
	return manifest.Read(cmd.Context(), paths, cmd.InOrStdin(), namespace)
}
