package mask_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/mask"
)

const twoPeople = `{"people":[{"id":1,"email":"a@example.com"},{"id":2,"email":"b@example.com"}],"note":"ask a@example.com"}`

var peoplesEmail = []string{"people.email"}

func TestAMaskedValueStaysWithItsElement(t *testing.T) {
	t.Parallel()
	draft, err := mask.NewDraft([]byte(twoPeople), peoplesEmail)
	require.NoError(t, err)
	require.NotContains(t, draft.Text, "example.com")

	restored, err := draft.Restore([]byte(`{"people":[{"id":2,"email":"[hidden 2]"}]}`))

	require.NoError(t, err)
	require.JSONEq(t, `{"people":[{"id":2,"email":"b@example.com"}]}`, string(restored))
}

func TestNoEditUncoversAMaskedValueOrSendsAStandIn(t *testing.T) {
	t.Parallel()
	draft, err := mask.NewDraft([]byte(twoPeople), peoplesEmail)
	require.NoError(t, err)
	for _, edit := range [][2]string{{`"email"`, `"open"`}, {"[hidden 2]", "[hidden 9]"}, {"[hidden 2]", "x [hidden 2]"}, {"[hidden 1]", "c@example.com"}} {
		_, err := draft.Restore([]byte(strings.ReplaceAll(draft.Text, edit[0], edit[1])))
		require.Error(t, err, edit)
	}
}

func TestChangesNameEachFieldAndShowNoSensitiveValue(t *testing.T) {
	t.Parallel()
	for after, want := range map[string][]mask.Change{
		twoPeople: nil,
		strings.Replace(twoPeople, "b@", "c@", 1):   {{"people.1.email", "[hidden]", "[hidden]"}},
		strings.Replace(twoPeople, ":2", ":2.5", 1): {{"people.1.id", "2", "2.5"}},
		`{"people":0,"new":{}}`: {
			{"people", `[{"id":1,"email":"[hidden]"},{"id":2,"email":"[hidden]"}]`, "0"}, {"note", `"ask [hidden]"`, ""}, {"new", "", "{}"},
		},
	} {
		require.Equal(t, want, mask.Changes([]byte(twoPeople), []byte(after), peoplesEmail))
	}
}
