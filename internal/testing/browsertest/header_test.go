package browsertest_test

import (
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/browsertest"
)

func headerKeepsToOneLine(v visit) {
	// The demo's own link stands in for Admin, which makes these as many as anyone has.
	v.signIn("Approver", "/approvals")
	require.Contains(v.t, v.Text("#site-nav"), "Quarantine")

	// A long name and a bad day's counts make the header as wide as it gets.
	lines := browsertest.Evaluate[int](v.Browser, `(() => {
		document.querySelector(".menu summary span").textContent = "A Sample User With A Very Long Name";
		document.querySelectorAll("#site-nav .count").forEach(count => count.textContent = "8888");
		return new Set([...document.querySelectorAll("#site-nav a")].map(link => link.offsetTop)).size;
	})()`)

	require.Equal(v.t, 1, lines)
}
