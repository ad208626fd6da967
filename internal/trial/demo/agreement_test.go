package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/models"
	opviews "recovery-inbox/views/operation"
	"recovery-inbox/views/ui"
)

var startsWithAVerb = regexp.MustCompile(`^(Ask|Check|Close|Compare|Compensate|Exclude|Fix|Follow|Mark|Record|Rerun|Retry|Review|Tell|Wait)\b`)

// rowsAgreeWithPages takes all the stories' operations, and of the history, whose plots repeat, one of each kind.
func rowsAgreeWithPages(t *testing.T, demo *Demo) {
	var rows []models.Operation
	require.NoError(t, demo.database.Gorm.Raw(`SELECT * FROM operations WHERE closed_at IS NULL UNION ALL (
		SELECT DISTINCT ON (destination, state, outcome, nuance, errand, trouble) * FROM operations WHERE closed_at IS NOT NULL)`).Scan(&rows).Error)
	require.Greater(t, len(rows), 40)
	for _, p := range []person{support, approver} {
		visitor, viewer := visit(t, demo), ui.Page{User: actorOf(t, demo, p), Now: time.Now()}
		visitor.signIn(p)
		for _, listed := range rows {
			page := visitor.page(http.MethodGet, listed.Path(), nil)
			row := operationOf(t, demo, listed.Key)
			if !strings.HasPrefix(page.Find("#as-of").AttrOr("data-outdates-flash", ""), fmt.Sprint(row.Seq, "-")) {
				continue // A job has changed it since.
			}
			var step string
			require.NoError(t, ui.Layout(viewer, templ.ComponentFunc(func(ctx context.Context, _ io.Writer) error {
				step = opviews.NextStep(ctx, row)
				return nil
			})).Render(t.Context(), io.Discard))

			assert.Equal(t, ui.StatusOf(row).Label, page.Find("#status .badge").Text(), row.Key)
			if !row.State.Closed() || step != "" {
				assert.Regexp(t, startsWithAVerb, step, row.Key)
			}
			blue := page.Find("main .button-primary")
			if step == "" || strings.HasPrefix(step, "Wait") {
				assert.Empty(t, blue.Text(), "%s for %s", row.Key, p.label)
			} else if assert.Equal(t, 1, blue.Length(), "%s for %s: %s", row.Key, p.label, step) {
				assert.Contains(t, strings.ToLower(blue.Text()), strings.ToLower(step), "%s for %s", row.Key, p.label)
				assert.False(t, blue.Is("[disabled]"), "%s for %s: %s", row.Key, p.label, step)
			}
		}
	}
}
