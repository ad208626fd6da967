// Package browsertest drives a headless Chromium for tests. Its own tests walk
// through the demo as people do.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// patience only ends a wait for something that will never appear.
const patience = 30 * time.Second

// Browser is one tab of a browser of its own. Any failure ends the test.
//
// A selector is CSS, or XPath as Labelled returns it. It waits for its element.
type Browser struct {
	t    testing.TB
	ctx  context.Context
	base string
}

// Require returns Chromium's path.
func Require(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("chromium")
	Need(t, "chromium on PATH", err)
	return path
}

// Need skips the test if a tool could not be found, or fails it if RECOVERY_INBOX_REQUIRE_BROWSER is set.
func Need(t testing.TB, tool string, notFound error) {
	t.Helper()
	if notFound != nil && os.Getenv("RECOVERY_INBOX_REQUIRE_BROWSER") == "" {
		t.Skip("skipped: this test needs " + tool)
	}
	require.NoError(t, notFound, "RECOVERY_INBOX_REQUIRE_BROWSER is set, and this test needs "+tool)
}

// New starts a browser, 1440 pixels wide, for the site at base.
func New(t testing.TB, base string) *Browser {
	t.Helper()
	// As root, chromedp adds --no-sandbox itself.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(Require(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-background-networking", true),
		// Without these, each page gets a frame or a process of its own, and the unseen toolbar is drawn as a web page.
		chromedp.Flag("disable-features", "Translate,BackForwardCache,RenderDocument,ProactivelySwapBrowsingInstance,"+
			"SpareRendererForSitePerProcess,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PaintHolding"))
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	// The browser lives as long as the context of its first action.
	require.NoError(t, chromedp.Do(ctx))
	b := &Browser{t: t, ctx: ctx, base: base}
	b.Desktop()
	return b
}

// Anew hands the tab to another test as New would give it: signed out, wide, light and with scripts.
func (b *Browser) Anew(t testing.TB, base string) *Browser {
	t.Helper()
	fresh := &Browser{t: t, ctx: b.ctx, base: base}
	fresh.ForgetCookies()
	fresh.Desktop()
	fresh.DarkMode(false)
	fresh.JavaScript(true)
	return fresh
}

func call[Params, Result any](b *Browser, command cdp.Command[Params, Result], params Params) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, command, params)
	require.NoError(b.t, err, command.Method)
}

func run[T any](b *Browser, doing string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err, doing)
	return value
}

// navigate does what leads to another page, and waits until that has loaded.
func (b *Browser) navigate(doing string, action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, doing, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, action)
		return err
	}))
}

// Labelled selects the link or button in the page's main part whose text starts with label.
func Labelled(label string) string {
	return `(//main//*[self::a or self::button][starts-with(normalize-space(), "` + label + `")])[1]`
}

// Open goes to a path of the site.
func (b *Browser) Open(path string) {
	b.t.Helper()
	run(b, "opening "+path, chromedp.Navigate(b.base+path))
}

// Back presses the back button.
func (b *Browser) Back() {
	b.t.Helper()
	run(b, "going back", chromedp.NavigateBack())
}

// Reload presses the reload button, and agrees to send a form again.
func (b *Browser) Reload() {
	b.t.Helper()
	run(b, "reloading", chromedp.Reload())
}

// Click clicks something that stays on the page.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	run(b, "clicking "+selector, chromedp.Click(selector))
}

// Follow clicks a link or a form's button, and waits for the next page.
func (b *Browser) Follow(selector string) {
	b.t.Helper()
	b.navigate("following "+selector, chromedp.Click(selector))
}

// Type types into a field.
func (b *Browser) Type(selector, text string) {
	b.t.Helper()
	run(b, "typing in "+selector, chromedp.SendKeys(selector, text))
}

// Attach answers a file field's dialog, which is the system's and not the page's.
func (b *Browser) Attach(selector, name, content string) {
	b.t.Helper()
	path := filepath.Join(b.t.TempDir(), name)
	require.NoError(b.t, os.WriteFile(path, []byte(content), 0o644))
	run(b, "attaching "+name, chromedp.SetUploadFiles(selector, []string{path}))
}

// Text returns what an element shows, with single spaces between its words.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(run(b, "reading "+selector, chromedp.Text(selector))), " ")
}

// Path returns the page's path and query.
func (b *Browser) Path() string {
	b.t.Helper()
	return strings.TrimPrefix(run(b, "reading the address", chromedp.Location()), b.base)
}

// Has reports whether the page has an element now, by CSS.
func (b *Browser) Has(selector string) bool {
	b.t.Helper()
	return Evaluate[bool](b, "document.querySelector("+strconv.Quote(selector)+") !== null")
}

// Evaluate returns the value of a JavaScript expression or promise, also where the page's own scripts are off.
func Evaluate[T any](b *Browser, expression string) T {
	b.t.Helper()
	return run(b, fmt.Sprintf("evaluating %.200s", expression), chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Desktop makes the window 1440 pixels wide.
func (b *Browser) Desktop() {
	b.t.Helper()
	run(b, "resizing", chromedp.EmulateViewport(1440, 900))
}

// Phone makes the window 390 pixels wide.
func (b *Browser) Phone() {
	b.t.Helper()
	run(b, "resizing", chromedp.EmulateViewport(390, 844))
}

// DarkMode sets whether the viewer prefers a dark colour scheme.
func (b *Browser) DarkMode(on bool) {
	b.t.Helper()
	scheme := map[bool]string{false: "light", true: "dark"}[on]
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
}

// JavaScript turns scripts on or off from the next page on.
func (b *Browser) JavaScript(on bool) {
	b.t.Helper()
	call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !on})
}

// ForgetCookies leaves the browser signed out.
func (b *Browser) ForgetCookies() {
	b.t.Helper()
	call(b, network.ClearBrowserCookies, cdp.Empty{})
}

// Screenshot saves the whole page four times, wide and narrow, light and dark, if RECOVERY_INBOX_SCREENSHOTS names a directory.
// It leaves the window wide and light.
func (b *Browser) Screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv("RECOVERY_INBOX_SCREENSHOTS")
	if dir == "" {
		return
	}
	const lossless = 100
	require.NoError(b.t, os.MkdirAll(dir, 0o755))
	for _, look := range []struct {
		suffix string
		resize func()
		dark   bool
	}{{"-narrow", b.Phone, false}, {"-narrow-dark", b.Phone, true}, {"-dark", b.Desktop, true}, {"", b.Desktop, false}} {
		look.resize()
		b.DarkMode(look.dark)
		picture := run(b, "taking "+name, chromedp.FullScreenshot(lossless))
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+look.suffix+".png"), picture, 0o644))
	}
}
