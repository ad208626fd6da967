package browsertest_test

import (
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/browsertest"
)

func checkingASelection(v visit) {
	v.signIn("Support", "/?provider=stripe")
	require.False(v.t, browsertest.Evaluate[bool](v.Browser, `document.querySelector(".selection-actions").checkVisibility()`))
	v.Press("jxjxjxx")
	require.Equal(v.t, "2 selected", v.Text("#selection-count"))
	v.Follow(`.selection button[value="check"]`)
	v.Follow("#preview")
	require.Equal(v.t, "2 to do, 0 skipped", v.Text("#batch-standing"))
	v.Follow("#confirm")

	// Only the page's own refresh can bring this about.
	require.Equal(v.t, "Finished: 2 done", v.Text("#batch-standing:not([data-live])"))

	v.JavaScript(false)
	v.Open("/?provider=stripe")
	v.Click(".selection-all input")
	v.Follow(`.selection button[value="assign"]`)
	require.Regexp(v.t, `^Assign \d+ operations$`, v.Text("h1"))
}
