package wording

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
)

// inspect visits every node of the files that match, tests apart.
func inspect[Node ast.Node](t *testing.T, pattern string, visit func(Node)) {
	t.Helper()
	names, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if wanted, ok := node.(Node); ok {
				visit(wanted)
			}
		}
	}
}

func TestEveryCodeHasWords(t *testing.T) {
	t.Parallel()
	var declared []rules.Code
	inspect(t, "../rules/*.go", func(spec *ast.ValueSpec) {
		if kind, ok := spec.Type.(*ast.Ident); ok && kind.Name == "Code" {
			for _, value := range spec.Values {
				code, err := strconv.Unquote(value.(*ast.BasicLit).Value)
				require.NoError(t, err)
				declared = append(declared, rules.Code(code))
			}
		}
	})

	require.ElementsMatch(t, declared, slices.Collect(maps.Keys(codes)), "list A is the rules' codes, and list B those in codes.go")
	for _, code := range declared {
		said := For(rules.Contract{}).Answer(rules.Permission{Reason: code}).String()
		assert.NotEmpty(t, said, code)
		assert.NotContains(t, said, "{", code)
	}
}

func TestEveryReasonWithArgumentsHasWords(t *testing.T) {
	t.Parallel()
	var declared, worded []string
	inspect(t, "../rules/*.go", func(method *ast.FuncDecl) {
		if method.Name.Name == "isReason" {
			declared = append(declared, method.Recv.List[0].Type.(*ast.Ident).Name)
		}
	})
	inspect(t, "reasons.go", func(choice *ast.TypeSwitchStmt) {
		for _, clause := range choice.Body.List {
			for _, kind := range clause.(*ast.CaseClause).List {
				worded = append(worded, kind.(*ast.SelectorExpr).Sel.Name)
			}
		}
	})

	require.NotEmpty(t, declared)
	require.ElementsMatch(t, declared, worded, "list A is the rules' reasons, and list B the cases of Words.say")
}

func TestTheRulesHoldNoSentence(t *testing.T) {
	t.Parallel()
	twoWords := regexp.MustCompile(`\pL[,:;.]? \pL|^.\p{Lu}\p{Ll}|\pL{2} .$`)
	inspect(t, "../rules/*.go", func(literal *ast.BasicLit) {
		// What starts with a zero byte is an effect's stand-in name, which nobody is shown.
		if literal.Kind == token.STRING && !strings.HasPrefix(literal.Value, `"\x00`) {
			assert.NotRegexp(t, twoWords, literal.Value, "return a rules.Reason, and word it in this package")
		}
	})
}

func TestAWaiverThatWasStoredAsASentenceReadsAsItDid(t *testing.T) {
	t.Parallel()
	const sentence = "It names no amount, so Stripe would take all that is left on the payment."
	words := For(rules.Contract{Provider: "Stripe"})
	for _, stored := range []string{sentence, "amount_unbounded"} {
		var ask rules.Ask
		require.NoError(t, json.Unmarshal([]byte(`{"kind":"retry","waivers":{"amount":"`+stored+`"}}`), &ask))

		assert.Equal(t, sentence, words.Because(ask.Waivers.Amount))
	}
}

func TestWhatPeopleWroteIsNotTakenForAPlaceholder(t *testing.T) {
	t.Parallel()
	pause := rules.PausedBy{Person: "Ada", Scope: "destination", Name: "stripe", Words: "ask {provider}"}

	answer := For(rules.Contract{Provider: "Stripe"}).Answer(rules.Permission{Reason: rules.Reasons{pause, rules.CanBeResumed}})

	assert.Equal(t, "Ada paused the destination stripe: “ask {provider}”. An approver, a manager or an admin can resume it.", answer.String())
}
