package doctest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/cli"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

const program = "recovery-inbox"

// notRun lists the examples that are not run here, and why. The program's own flags in them are still parsed.
var notRun = []struct{ pattern, reason string }{
	{`^(\w+=\S+ )*(go (test|install)|make) `, "it builds the tree; the test or target that it names is looked up"},
	{`^(install|cp|systemctl) `, "it changes the host, as root"},
	{`^docker compose `, "it needs a Docker daemon"},
	{`^recovery-inbox demo`, "it would treble the time of this test, and internal/testing/browsertest and make test-dist start it"},
	{`^recovery-inbox drill($| --)`, "it would double the time of this test, and internal/trial/drill and internal/cli play it"},
}

var (
	runnable    = regexp.MustCompile(`^((export )?\w+=\$\()?(recovery-inbox|curl|cat|echo) `)
	ownWords    = regexp.MustCompile(`^(?:recovery-inbox|docker compose run .*? inbox) ([^<]+)`)
	lastComment = regexp.MustCompile(`(^|\s+)# .*$`)
	expectation = regexp.MustCompile(`# answers (\d{3})(?: with (.*))?$`)
)

// TestMain lets the test binary stand in for the program when a shell calls it by that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == program {
		os.Exit(cli.Run(os.Args))
	}
	m.Run()
}

// command is one command of an example, and what a comment says that it answers.
type command struct{ text, status, holds string }

func (p page) commands() []command {
	var commands []command
	var text string
	for line := range strings.SplitSeq(strings.Join(p.blocks("sh"), ""), "\n") {
		text += lastComment.ReplaceAllString(line, "")
		inHeredoc := strings.Contains(text, "<<'END'") && line != "END"
		if inHeredoc || strings.HasSuffix(text, `\`) || strings.Count(text, "'")%2 == 1 {
			text += "\n"
			continue
		}
		if text != "" {
			commands = append(commands, command{text: strings.Replace(text, "go run . ", program+" ", 1), status: "2"})
		}
		if expected := expectation.FindStringSubmatch(line); expected != nil {
			last := &commands[len(commands)-1]
			last.status, last.holds = expected[1], expected[2]
		}
		text = ""
	}
	return commands
}

func (c command) reasonNotRun() string {
	for _, entry := range notRun {
		if regexp.MustCompile(entry.pattern).MatchString(c.text) {
			return entry.reason
		}
	}
	return ""
}

// Each page's commands run in order, as a reader would type them.
func TestEveryShellExampleRuns(t *testing.T) {
	t.Parallel()
	pgtest.SkipIfShort(t)
	for _, page := range manual(t) {
		t.Run(page.name, func(t *testing.T) {
			t.Parallel()
			var reader *terminal
			for _, command := range page.commands() {
				if reason := command.reasonNotRun(); reason != "" {
					t.Logf("not run, since %s: %s", reason, command.text)
					for _, words := range captures(ownWords, command.text) {
						assertParses(t, strings.Fields(words))
					}
					continue
				}
				require.Regexp(t, runnable, command.text, "list it in notRun, with the reason")
				if reader == nil {
					reader = newTerminal(t, page)
				}
				reader.enter(command)
			}
		})
	}
}

// assertParses adds a flag that no command has. Parsing stops at the first mistake, so nothing runs.
func assertParses(t *testing.T, words []string) {
	t.Helper()
	refusal, err := invoke(t, append(words, "--the-end")...)
	assert.Error(t, err, words)
	assert.Regexp(t, `not defined: -the-end\nSee "`+program+" "+words[0], refusal, words)
}

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	var code string
	for _, page := range manual(t) {
		code += strings.Join(page.code(), " \n") + " \n"
	}
	flag, below := regexp.MustCompile(`(?m)^   (--[a-z-]+) `), regexp.MustCompile(`(?m)^   ([a-z][a-z-]*)  `)
	var visit func(words ...string)
	visit = func(words ...string) {
		help, err := invoke(t, append(words, "--help")...)
		require.NoError(t, err, help)
		for _, name := range append(captures(flag, help), strings.Join(words, " ")) {
			assert.True(t, strings.Contains(code, name), "%v: the manual lacks %s", words, name)
		}
		for _, name := range captures(below, help) {
			visit(append(words, name)...)
		}
	}
	visit()
}
