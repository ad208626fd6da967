package browsertest_test

import (
	"strings"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/browsertest"
)

// rowTitled selects the link of a row, which is named for its customer.
func rowTitled(title string) string { return `(//tr[contains(., "` + title + `")]//a[@data-row])[1]` }

func queueHasShortcuts(v visit) {
	v.signIn("Support", "/")
	second := v.rows()[1]

	v.Press("jjjk")
	v.Enter()
	opened, _, _ := strings.Cut(v.Path(), "?")
	require.Equal(v.t, second, opened)

	// In the search box, the k is a letter and no shortcut.
	v.Press("/bakery")
	v.Enter()
	require.Equal(v.t, "/?q=bakery", v.Path())
	require.Regexp(v.t, `^/quarantine/\S+ /operations/\S+$`, strings.Join(v.rows(), " "))
	require.Contains(v.t, v.Text("#queue"), "Credit note for March")
}

func queueKeepsItsFilter(v visit) {
	v.signIn("Support", "/")
	everything := v.rows()
	v.Click("#filter-status summary")
	v.Follow(browsertest.Labelled("Unknown"))
	address, filtered := v.Path(), v.rows()
	require.Contains(v.t, address, "outcome=unknown")
	require.Less(v.t, len(filtered), len(everything))

	v.Follow(rowTitled("Loyalty points"))
	v.Click("#owner-menu summary")
	v.Follow(browsertest.Labelled("Take"))
	require.Equal(v.t, "You", v.Text("#owner"))
	v.Back()
	v.Back()

	require.Equal(v.t, address, v.Path())
	require.Equal(v.t, filtered, v.rows())
	require.Equal(v.t, "Status: Unknown", v.Text("#filter-status summary"))

	v.Follow(rowTitled("Refund of a shipping fee"))
	v.Type("textarea", "Looking into it.")
	v.Follow(labelled("Add note"))
	v.Follow("a.back-link")
	require.Equal(v.t, filtered, v.rows(), "the page's own link leads to the same list")
}
