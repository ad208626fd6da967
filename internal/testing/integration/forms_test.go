package integration_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func TestTheFormRecipesEndInOneJob(t *testing.T) {
	t.Parallel()
	const site, failure = `Smith & Sons "north" + 100%`, `Timed out: "no reply" & a=b`
	// What each tool puts in place of the values that its recipe maps.
	for tool, mapped := range map[string]*strings.Replacer{
		"Make":   strings.NewReplacer("{{1.reference}}", "visit-1", "{{1.site_id}}", site, "{{1.customer}}", "Example Ltd", "{{2.error.message}}", failure, "[Execution ID]", "run-1"),
		"Zapier": strings.NewReplacer("[Reference]", "visit-1", "[Site ID]", site, "[Customer]", "Example Ltd", "[Error message]", failure, "[Execution ID]", "run-1"),
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t)
			app.Provider.IgnoreIdempotencyKeys()
			form := recipe(t, tool, mapped).Encode()

			for _, status := range []int{http.StatusCreated, http.StatusOK} {
				reply := app.ReportOnly.Post("/api/v1/operations/report", form, "Content-Type: application/x-www-form-urlencoded")
				require.Equal(t, status, reply.Status, reply.Body)
			}

			job := app.Operation("visit-1:job")
			require.Equal(t, rules.Unknown, job.Row().Outcome)
			page := app.As(app.Support).Open(job).Text("main")
			require.Contains(t, page, failure)
			require.Contains(t, page, "Example Ltd")
			retry(t, app, job)
			require.Len(t, app.Provider.Jobs(), 1)
			require.Equal(t, site, app.Provider.Jobs()[0].Field("site_id"))
		})
	}
}

// recipe reads the table of fields under the tool's heading.
func recipe(t *testing.T, tool string, mapped *strings.Replacer) url.Values {
	t.Helper()
	_, section, found := strings.Cut(read(t, docs+"/connect/no-code.md"), "\n## "+tool+"\n")
	require.True(t, found)
	section, _, _ = strings.Cut(section, "\n## ")
	form := url.Values{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| `(.+?)` \\|$").FindAllStringSubmatch(section, -1) {
		form.Add(row[1], mapped.Replace(row[2]))
	}
	require.NotRegexp(t, `%7B|%5B`, form.Encode(), "the recipe maps a value that this test does not")
	return form
}
