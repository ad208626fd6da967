package browsertest

import (
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

// mostTabs is more than anyone should need to reach a control.
const mostTabs = 60

// focusScript describes what has the focus. A stretched link draws its ring on its ::after.
const focusScript = `(element => ({
	name: (element.ariaLabel ?? (element.labels?.[0] ?? element).innerText).trim(),
	shown: [null, "::after"].some(part => getComputedStyle(element, part).outlineStyle !== "none"),
}))(document.activeElement)`

// Press presses each of the keys, wherever the focus is.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	for _, key := range strings.Split(keys, "") {
		// chromedp.KeyEvent sends the character apart from the key, past a page's preventDefault.
		call(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kb.KeyDown, Key: key, Text: key})
		call(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kb.KeyUp, Key: key})
	}
}

// Key presses one that has a name in package kb, such as an arrow, and stays on the page.
func (b *Browser) Key(key string) {
	b.t.Helper()
	run(b, "pressing a key", chromedp.KeyEvent(key))
}

// Enter presses Enter, and waits for the next page.
func (b *Browser) Enter() {
	b.t.Helper()
	b.navigate("pressing Enter", chromedp.KeyEvent(kb.Enter))
}

// TabTo presses Tab until a control whose name starts with label has the focus, and shows that it has.
func (b *Browser) TabTo(label string) {
	b.t.Helper()
	var passed []string
	for range mostTabs {
		run(b, "pressing Tab", chromedp.KeyEvent(kb.Tab))
		focus := Evaluate[struct {
			Name  string `json:"name"`
			Shown bool   `json:"shown"`
		}](b, focusScript)
		if strings.HasPrefix(focus.Name, label) {
			require.True(b.t, focus.Shown, "%q has the focus, and does not show it", label)
			return
		}
		passed = append(passed, focus.Name)
	}
	require.Failf(b.t, "Tab does not get there", "%q is not among %.40q", label, passed)
}

// Activate is TabTo and Enter.
func (b *Browser) Activate(label string) {
	b.t.Helper()
	b.TabTo(label)
	b.Enter()
}
