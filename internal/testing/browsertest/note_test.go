package browsertest_test

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/attachment"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/testing/browsertest"
)

// pasteScreenshot fires what Ctrl+V would, since a headless browser shares no clipboard.
const pasteScreenshot = `new Promise(done => document.createElement("canvas").toBlob(done)).then(picture => {
	const clipboardData = new DataTransfer();
	clipboardData.items.add(new File([picture], "image.png"));
	return document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
})`

func mentioningAndAttaching(v visit) {
	const box, file, newest = "[name=note]", "[name=attachment]", "#history .entry:first-child"
	typed := func() string {
		return browsertest.Evaluate[string](v.Browser, fmt.Sprintf("document.querySelector(%q).value", box))
	}
	path := v.operation("request-1063:refund")
	v.signIn("Support", path)

	v.TabTo("Add a note")
	v.Press("Ask @app")
	require.Equal(v.t, "Sample Approver Sample Second Approver", v.Text("[role=listbox]:not([hidden])"))
	v.Key(kb.ArrowDown)
	require.True(v.t, v.Has("[aria-activedescendant=colleague-1] ~ * #colleague-1[aria-selected=true]"))
	v.Screenshot("note-suggestions")
	v.Key(kb.Tab)
	require.Equal(v.t, "Ask @Sample Second Approver ", typed())
	v.Attach(file, "film.png", apptest.PNG+strings.Repeat("x", attachment.MostBytes))
	require.Contains(v.t, v.Text(".chosen-file .field-error"), "film.png is larger than 5 MB")
	browsertest.Evaluate[bool](v.Browser, pasteScreenshot)
	require.Equal(v.t, "image.png will be attached. Remove", v.Text(".chosen-file"))
	v.Activate("Add note")
	require.Contains(v.t, v.Text("#flash"), "Sample Second Approver was told.")
	require.Equal(v.t, "@Sample Second Approver", v.Text(newest+" mark"))
	require.Equal(v.t, 300, browsertest.Evaluate[int](v.Browser, `(image => (image.loading = "eager", image.decode().then(() => image.naturalWidth)))(document.querySelector(".attached img"))`))
	v.Screenshot("note-added")

	v.JavaScript(false)
	v.signIn("Second Approver", "/")
	v.Activate("Mentions")
	v.Screenshot("mentions")
	v.Follow("#mentions a")
	require.False(v.t, v.Has("#site-nav [href='/mentions']"))
	v.Type(box, "@sample manager the bank wrote")
	for content, problem := range map[string]string{"<svg/>": "is not a PNG", apptest.PDF + strings.Repeat("x", 20<<20): "is larger than 5 MB"} {
		v.Attach(file, "letter.pdf", content)
		v.Follow(labelled("Add note"))
		require.Contains(v.t, v.Text(".error-summary"), problem)
		require.Equal(v.t, "@sample manager the bank wrote", typed())
	}
	v.Screenshot("note-refused-without-script")
	v.Attach(file, "letter.pdf", apptest.PDF)
	v.Activate("Add note")
	require.Contains(v.t, v.Text("#flash"), "Sample Manager was told.")
	v.Activate("Notes 2")
	require.Contains(v.t, v.Text(newest), "letter.pdf")
	require.NotContains(v.t, v.Text("#history"), "Attempt 1")
}
