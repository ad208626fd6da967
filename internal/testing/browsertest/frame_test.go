package browsertest_test

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/browsertest"
)

// mostFirstLoad is what a page may weigh with its stylesheet, script and icon, compressed.
const mostFirstLoad = 30_000

func aFirstLoadIsLight(v visit) {
	v.signIn("Approver", "/")
	for _, path := range []string{"/?tab=open", v.operation("request-1042:refund"), "/reports"} {
		v.Open(path)
		weight := browsertest.Evaluate[int](v.Browser, `(async () => {
			const parts = [location.href, ...[...document.querySelectorAll("link[href], script[src]")].map(part => part.href ?? part.src)];
			performance.clearResourceTimings();
			for (const address of parts) await (await fetch(address, {cache: "reload"})).arrayBuffer();
			const timed = address => new Promise(found => new PerformanceObserver(seen => {
				const entry = seen.getEntriesByName(address).find(entry => entry.initiatorType === "fetch");
				if (entry) found(entry.encodedBodySize);
			}).observe({type: "resource", buffered: true}));
			return (await Promise.all(parts.map(timed))).reduce((sum, size) => sum + size);
		})()`)
		v.t.Log(path, weight)
		assert.Greater(v.t, weight, 5000, path)
		assert.Less(v.t, weight, mostFirstLoad, path)
	}
}

func theSideBarFitsTheRoleAndAPhone(v visit) {
	for role, links := range map[string]string{
		"Support": "^Queue Needs a person.* Mine.* Team Approvals.* Providers Ledger$",
		"Manager": `^Queue Needs a person.* Mine.* Team (Quarantine \d+ )?Outages.* Reports Ledger$`,
		"Admin":   `^Queue Needs a person \d+ Unowned.* Providers Settings Ledger$`,
	} {
		v.signIn(role, "/")
		assert.Regexp(v.t, links, v.Text("#site-nav"), role)
	}

	v.JavaScript(false)
	v.Phone()
	v.Open("/")
	shown := func(selector string) bool {
		return browsertest.Evaluate[bool](v.Browser, fmt.Sprintf("document.querySelector(%q).checkVisibility()", selector))
	}
	require.False(v.t, shown("#site-nav"))
	v.Click(".site-menu-button")
	require.True(v.t, shown(".user-menu"))
	v.Follow(`#site-nav a[href="/destinations"]`)
	require.Equal(v.t, "Providers", v.Text("h1"))
}
