//go:build soak

package conformance

import (
	"flag"
	"testing"
)

var (
	soakSeed  = flag.Uint64("args-seed", 3, "the seed of the generated args")
	soakCases = flag.Int("args", 3000, "the number of generated args")
)

func TestManyGeneratedArgs(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		for name, load := range blogs {
			t.Run(name, func(t *testing.T) {
				b := load(t, s)
				b.compareLive(t, b.judge(t), Generated(*soakSeed, *soakCases))
			})
		}
	})
}
