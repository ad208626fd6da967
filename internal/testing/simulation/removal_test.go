package simulation

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var removeEach = flag.Int("removals", 0, "remove each clause of the rules in turn, and give the simulation this many histories to notice")

// switchboard exists only in the overlay. With it, one build serves every removal.
const switchboard = `package rules

import "os"

var removed = os.Getenv("REMOVED_CLAUSE")

func unlessRemoved[T any](name string, clause, instead T) T {
	if name == removed {
		return instead
	}
	return clause
}
`

func TestEveryRemovalAppliesToTheRules(t *testing.T) {
	for name, source := range withSwitches(t) {
		if _, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution); err != nil {
			t.Error(err)
		}
	}
}

func TestEveryRemovalIsCaught(t *testing.T) {
	if *removeEach == 0 {
		t.Skip("run by: make simulation-removals")
	}
	binary, examples := buildWithSwitches(t, "."), buildWithSwitches(t, "../../rules")
	without := func(clause, program string, arguments ...string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), program, arguments...)
		command.Env = append(os.Environ(), "REMOVED_CLAUSE="+clause)
		return command.CombinedOutput()
	}
	play := func(clause string, seed string, histories int) ([]byte, error) {
		// About one seed in ten favours a cleanup, and its clauses are hardly ever reached in the others.
		cleanups := strings.Contains(clause, "cleanup")
		if cleanups {
			histories *= 10
		}
		return without(clause, binary, "-test.run=ThroughTheRules", "-test.timeout=0",
			"-seed="+seed, "-histories="+strconv.Itoa(histories), "-cleanups="+strconv.FormatBool(cleanups))
	}
	if output, err := without("", examples); err != nil {
		t.Fatalf("the examples fail with nothing removed: %v\n%s", err, output)
	}
	for _, r := range removalsByExample {
		t.Run(r.name, func(t *testing.T) {
			output, _ := without(r.name, examples)
			failed := regexp.MustCompile(`--- FAIL: (\w+)`).FindSubmatch(output)
			if failed == nil {
				t.Fatalf("no example fails\n%.600s", output)
			}
			t.Logf("caught by %s", failed[1])
		})
	}
	// A panic or a fault that never happened is not a catch.
	caught := regexp.MustCompile(`seed (\d+): (twice|untrue|lost|stuck|forbidden|needless): .*`)
	for _, r := range removals {
		t.Run(r.name, func(t *testing.T) {
			output, _ := play(r.name, strconv.FormatUint(*firstSeed, 10), *removeEach)
			if !caught.Match(output) {
				t.Fatalf("not caught in %d histories\n%.600s", *removeEach, output)
			}
			found := caught.FindSubmatch(output)
			if output, err := play("", string(found[1]), 1); err != nil {
				t.Fatalf("that history fails with the clause in place too\n%s", output)
			}
			t.Logf("caught by %s", found[0])
		})
	}
}

// withSwitches returns the files of the rules that have a clause to remove, with each such clause wrapped in a switch.
func withSwitches(t *testing.T) map[string]string {
	type insertion struct {
		at   int
		text string
	}
	sources, insertions := map[string]string{}, map[string][]insertion{}
	for _, r := range slices.Concat(removals, removalsByExample) {
		read, err := os.ReadFile(filepath.Join("..", "..", "rules", r.file))
		if err != nil {
			t.Fatal(err)
		}
		before, clause, after := r.parts()
		whole := before + clause + after
		if sources[r.file] = string(read); strings.Count(string(read), whole) != 1 {
			t.Errorf("%q no longer applies: %s must hold this exactly once: %s", r.name, r.file, whole)
			continue
		}
		from := strings.Index(string(read), whole) + len(before)
		insertions[r.file] = append(insertions[r.file],
			insertion{from, fmt.Sprintf("unlessRemoved(%q, ", r.name)}, insertion{from + len(clause), ", " + r.instead + ")"})
	}
	for file, list := range insertions {
		slices.SortStableFunc(list, func(a, b insertion) int { return cmp.Compare(b.at, a.at) })
		for _, i := range list {
			sources[file] = sources[file][:i.at] + i.text + sources[file][i.at:]
		}
	}
	return sources
}

func (r removal) parts() (before, clause, after string) {
	before, rest, marked := strings.Cut(r.source, "«")
	if !marked {
		return "", r.source, ""
	}
	clause, after, _ = strings.Cut(rest, "»")
	return before, clause, after
}

// buildWithSwitches builds a package's tests.
func buildWithSwitches(t *testing.T, pkg string) string {
	directory, replace := t.TempDir(), map[string]string{}
	write := func(name string, content []byte) string {
		path := filepath.Join(directory, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	sources := withSwitches(t)
	sources["switchboard.go"] = switchboard
	for name, source := range sources {
		replace[filepath.Join("..", "..", "rules", name)] = write(name, []byte(source))
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replace})
	binary := filepath.Join(directory, "switched.test")
	output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", write("overlay.json", overlay), "-o", binary, pkg).CombinedOutput()
	if err != nil || t.Failed() {
		t.Fatalf("build the rules with switches: %v\n%s", err, output)
	}
	return binary
}
