package browsertest_test

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/browsertest"
)

func tellingInTheCustomersLanguage(v visit) {
	language := func() string {
		return browsertest.Evaluate[string](v.Browser, `document.getElementById("for-customer").lang`)
	}
	failedLater, twiceTheAmount := v.operation("request-1006:refund"), v.operation("request-1035:refund")

	v.signInByKeyboard("Support", failedLater, false)
	assert.Regexp(v.t, `^Your refund of €[\d.]+ was started on \d+ \w+ \d+, but it failed\.$`, v.Text("#for-customer"))
	v.Activate("German")
	require.Equal(v.t, "de", language())
	assert.Contains(v.t, v.Text("#for-customer"), "ist aber fehlgeschlagen")
	v.Open(twiceTheAmount)
	assert.Regexp(v.t, `^Wir haben Ihnen am .* \d+,\d\d.€ statt \d+,\d\d.€ erstattet`, v.Text("#for-customer"), "the browser remembers")

	v.signInByKeyboard("Support", twiceTheAmount, true)
	v.Type("textarea", "Half a note")
	v.TabTo("Dutch")
	v.Press("\r")
	assert.Contains(v.t, v.Text("#for-customer[lang=nl]"), "terugbetaald in plaats van")
	assert.Equal(v.t, "language-nl", browsertest.Evaluate[string](v.Browser, `document.activeElement.id`))
	assert.Equal(v.t, "Half a note", browsertest.Evaluate[string](v.Browser, `document.querySelector("textarea").value`))
	v.Reload()
	assert.Equal(v.t, "nl", language(), "a refresh keeps it")
}
