package browsertest_test

import (
	"strings"

	"github.com/stretchr/testify/require"
)

func readingTheReports(v visit) {
	for _, scripts := range []bool{false, true} {
		v.signInByKeyboard("Manager", "/reports?zone=Asia/Tokyo", scripts)
		v.Activate("Last 7 days")
		report, recovered := v.Path(), v.Text("#recovered .figure a")
		v.Activate(recovered)
		require.True(v.t, strings.HasSuffix(v.Text("#listed"), recovered))
		require.NotEmpty(v.t, v.rows())
		v.Activate("Overview")
		require.Equal(v.t, report, v.Path())

		v.TabTo("How these are counted")
		v.Press(" ")
		require.Contains(v.t, v.Text("#counting"), "Currencies are never added together")
		v.Activate("Queue age")
		v.Activate("Owner")
		require.Contains(v.t, v.Text("#by-owner"), "Sample Support")
		v.TabTo("Other dates")
		v.Press(" ")
		v.Activate("Show")
		require.True(v.t, v.Has("#by-owner"))
		require.Equal(v.t, "Last 7 days", v.Text(".period [aria-current]"))
	}
}
