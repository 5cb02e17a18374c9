//go:build wordpress

package plan

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/keepwarm/keepwarm/test/stack"
)

func TestValuesAreLiveWordPresssBytes(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		cmd := stack.WordPress{MySQL: s.Addr}.Command(t.Context(), "testdata/answers.php")
		cmd.Stdin, cmd.Stderr = bytes.NewReader(mustJSON(answerCases(t))), t.Output()
		var answers map[string]phpAnswer
		output, err := cmd.Output()
		if err == nil {
			err = json.Unmarshal(output, &answers)
		}
		if err != nil {
			t.Fatal(err)
		}
		checkAnswers(t, s, answers)

		if os.Getenv("KEEPWARM_RECORD") != "" {
			recorded := bytes.ReplaceAll(mustJSON(answers), []byte("},"), []byte("},\n "))
			if err := os.WriteFile(recordedFile(t), append(recorded, '\n'), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	})
}
