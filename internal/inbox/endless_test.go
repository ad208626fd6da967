package inbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// checkEndless checks a lost call against pages that never end, and returns how many were read.
func (d desk) checkEndless(lost apptest.Operation, page func(number int64) sandbox.Fault) int {
	d.t.Helper()
	var pages atomic.Int64
	d.Provider.ChooseFaults(func(sandbox.Request) sandbox.Fault { return page(pages.Add(1)) })
	d.Skip(settled)

	checked := d.check(lost)

	require.True(d.t, checked.LastCheckFailed())
	require.Equal(d.t, rules.Unknown, checked.Outcome)
	require.LessOrEqual(d.t, len(checked.Verdict.Lookalikes), 1000)
	return int(pages.Load())
}

func TestAListOfRefundsThatNeverEndsProvesNothing(t *testing.T) {
	for perPage, pages := range map[int]int{1: destination.MostPages, 3000: 4} {
		t.Run(fmt.Sprint(perPage, " a page"), func(t *testing.T) {
			d := open(t)
			require.Equal(t, pages, d.checkEndless(d.refund(sandbox.DropRequest()), func(int64) sandbox.Fault {
				return sandbox.EndlessList(apptest.Charge, perPage)
			}))
		})
	}
}

func TestAJSONListThatNeverEndsIsGivenUpWhateverItsMostPages(t *testing.T) {
	for name, list := range map[string]struct{ perPage, padding, pages int }{"many items": {3000, 0, 4}, "long pages": {1, 1_000_000, 17}} {
		t.Run(name, func(t *testing.T) {
			d := open(t, apptest.Jobs("lookup: {max_pages: 10000}"))
			d.Provider.DropNextRequest()
			require.Equal(t, list.pages, d.checkEndless(d.Send(apptest.Job("lost")), func(number int64) sandbox.Fault {
				items := make([]string, list.perPage)
				for index := range items {
					items[index] = fmt.Sprintf(`{"id": "%d-%d", "reference": "LOST", "state": "done"}`, number, index)
				}
				return sandbox.RawReply(http.StatusOK, fmt.Sprintf(`{"links": {"next": "?page=%d"}, "data": [%s%s]}`,
					number, strings.Join(items, ","), strings.Repeat(" ", list.padding)))
			}))
		})
	}
}

func TestTheListForAnErasedOperationIsGivenUpToo(t *testing.T) {
	d := open(t, apptest.Config("erase_after: 1h"))
	erased := d.refund()
	d.Advance(3 * time.Hour)
	require.True(t, erased.Row().Erased())
	d.Provider.ChooseFaults(func(sandbox.Request) sandbox.Fault { return sandbox.EndlessList(apptest.Charge, 1) })
	before := len(d.Provider.Lookups())

	look, err := d.Inbox.LookAgain(t.Context(), erased.ID)

	require.NoError(t, err)
	require.NotEmpty(t, look.Failure)
	require.Len(t, d.Provider.Lookups(), before+destination.MostPages)
	erased.Is(rules.Resolved, rules.Applied)
}
