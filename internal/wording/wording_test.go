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

func TestEveryEventAndTroubleHasWords(t *testing.T) {
	t.Parallel()
	used, code := map[rules.Code]bool{}, regexp.MustCompile(`^"([a-z]+:[a-z_]+)"$`)
	for _, pattern := range []string{"../inbox/decide/*.go", "sentence.go"} {
		inspect(t, pattern, func(literal *ast.BasicLit) {
			if match := code.FindStringSubmatch(literal.Value); match != nil {
				used[rules.Code(match[1])] = true
			}
		})
	}
	inspect(t, "../../models/*.go", func(spec *ast.ValueSpec) {
		if kind, ok := spec.Type.(*ast.Ident); ok && kind.Name == "Origin" {
			used[rules.Code("received:"+strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))] = true
		}
	})
	inspect(t, "../rules/*.go", func(spec *ast.ValueSpec) {
		if kind, ok := spec.Type.(*ast.Ident); ok && kind.Name == "Cause" {
			used[rules.Code("trouble:"+strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))] = true
		}
	})
	worded := slices.Collect(maps.Keys(history))
	for code := range troubles {
		worded = append(worded, rules.Code(code))
	}

	require.ElementsMatch(t, slices.Collect(maps.Keys(used)), worded, "list A is the codes in use, and list B those in history.go and codes.go")
	full := Sentence{Args: []string{"a", "b", "c"}, Ask: "ask:send", Provider: "Stripe", Noun: "refund", Quote: "q"}
	evidence := Evidence{Reply: rules.Reply{Message: "m"}, Category: rules.Test}
	for code, text := range history {
		assert.NotRegexp(t, `[][{}]`, full.part(code, evidence, full.Args...), code)
		for _, parts := range blank.FindAllStringSubmatch(text, -1) {
			assert.NotEmpty(t, full.fill(parts[2]+parts[4], evidence), "nothing fills %s in %s", parts[0], code)
		}
	}
}

func TestStaffAreSparedTheEnginesWords(t *testing.T) {
	t.Parallel()
	jargon := regexp.MustCompile(`(?i)\b(lookalike|twin|effect|finding|applied|mismatch|idempotency|revision|lookup|claim|fresh key|protection end|` +
		`minor unit|JSON|destination|in review|in flight)(s|es|ed|ing)?\b`)
	// Only programs are told a headline's label, a blank is filled with other words, and a field's tag is no sentence.
	unseen := regexp.MustCompile(`^"(Applied|Not applied|Reported as applied|Mismatch|[a-z_:]+)"$|\{\w+\}|^.json:`)
	inspect(t, "*.go", func(literal *ast.BasicLit) {
		assert.NotRegexp(t, jargon, unseen.ReplaceAllString(literal.Value, ""))
	})
}

func TestAnEventIsWordedFromWhatItStored(t *testing.T) {
	t.Parallel()
	refund := rules.Effect{ID: "re_1", Status: rules.EffectPending, ProviderStatus: "requires_action", Differs: []string{"amount", "currency"}}
	for _, example := range []struct {
		stored   string
		evidence Evidence
		text     string
	}{
		{`"codes": ["owner:handed"], "args": ["{2} [Ada]", ""]`, Evidence{}, "Handed it to {2} [Ada]."},
		{`"codes": ["owner:handed"], "args": ["Ada", "Bo"]`, Evidence{}, "Handed it from Bo to Ada."},
		{`"codes": ["attempt:sent", "nothing_reached"]`, Evidence{}, "Sent to shop."},
		{`"codes": ["attempt:sent", "no_earlier_effect"]`, Evidence{}, "Sent to shop. No earlier attempt went through."},
		{`"codes": ["proposal:lapsed", "expired"], "ask": "ask:compensate", "args": ["Tag it"]`, Evidence{}, "A proposal lapsed: Tag it. Nobody decided it within 7 days."},
		{`"codes": ["received:run_failed"], "args": ["7", "6", "Pay"], "quote": "No"`, Evidence{}, "n8n says that run 7, a retry of run 6, failed at “Pay”: No."},
		{`"codes": ["reply:of_run"]`, Evidence{Reply: rules.Reply{Status: 500, Cause: rules.CauseServerError, Message: "Oops."}}, "Shop answered 500, server error: Oops."},
		{
			`"codes": ["check:made"]`, Evidence{Check: rules.Check{Lookalikes: []rules.Effect{refund}}},
			"Checked shop and found no refund for this operation, and another refund re_1 (requires action, with another amount and currency) on the payment.",
		},
	} {
		var sentence Sentence
		require.NoError(t, json.Unmarshal([]byte(`{"provider": "shop", "noun": "refund", `+example.stored+`}`), &sentence))

		assert.Equal(t, example.text, sentence.Text(example.evidence))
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

	assert.Equal(t, "Ada paused the provider stripe: “ask {provider}”. An approver, a manager or an admin can resume it.", answer.String())
}
