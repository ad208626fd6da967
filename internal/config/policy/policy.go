// Package policy decides whether a request is eligible, from its facts and the moment it was made.
// An answer depends on nothing else: not on the present time, and not on the host.
package policy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

const (
	longestExpression = 4000
	mostNodes         = 500
)

// Policy is a compiled expression. It is safe for concurrent use.
type Policy struct {
	Version    string
	Expression string
	program    *vm.Program
}

// Answer is what a policy makes of one request.
type Answer struct {
	// Eligible is nil when the policy cannot say, and Problem then names the cause. It quotes no fact's value.
	Eligible *bool
	Problem  string
}

// Yes reports whether the request was found eligible.
func (a Answer) Yes() bool { return a.Eligible != nil && *a.Eligible }

// Compile checks an expression. Its error completes a sentence about it: "does not compile: …".
func Compile(version, expression string) (*Policy, error) {
	expression = strings.TrimSpace(expression)
	if len(expression) > longestExpression {
		return nil, fmt.Errorf("must be at most %d bytes long", longestExpression)
	}
	if err := check(expression); err != nil {
		return nil, err
	}
	// Types are checked on the expression as written, since the strict form hides them.
	sources := sources{}
	program, err := expr.Compile(expression, append(functions(), expr.Env(new(run).environment()),
		expr.Patch(sources), expr.Patch(strictly{sources}), expr.Optimize(false))...)
	if err != nil {
		return nil, notCompiled(err)
	}
	return &Policy{Version: version, Expression: expression, program: program}, nil
}

func check(expression string) error {
	tree, err := parser.Parse(expression)
	if err != nil {
		return notCompiled(err)
	}
	if err := keepsToTheLanguage(tree.Node); err != nil {
		return err
	}
	names := map[string]any{receivedAt: time.Time{}, facts: map[string]any{}}
	program, err := expr.Compile(expression, append(functions(), expr.Env(names), expr.MaxNodes(mostNodes), expr.Optimize(false))...)
	if err != nil {
		return notCompiled(err)
	}
	if result := program.Node().Type(); result.Kind() != reflect.Bool && result.Kind() != reflect.Interface {
		return fmt.Errorf("must give true or false, not %s", result)
	}
	return timesAreRead(program.Node())
}

func notCompiled(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Errorf("does not compile: %s (at %d:%d of the expression)", located.Message, located.Line, located.Column+1)
	}
	return fmt.Errorf("does not compile: %w", err)
}

// Edition names a version together with its exact text, so that an edit under an old version is still a change.
func Edition(version, expression string) string {
	digest := sha256.Sum256([]byte(expression))
	return fmt.Sprintf("%s (%x)", version, digest[:4])
}

// Edition is empty for no policy.
func (p *Policy) Edition() string {
	if p == nil {
		return ""
	}
	return Edition(p.Version, p.Expression)
}

// Decide runs the policy on a JSON object. The time is zero if nobody knows when the request was made.
func (p *Policy) Decide(received time.Time, factsJSON []byte) Answer {
	r := &run{received: received.UTC()}
	var err error
	if r.facts, err = decode(factsJSON); err != nil {
		return Answer{Problem: "the facts are not a JSON object"}
	}
	result, err := expr.Run(p.program, r.environment())
	if cause, ok := errors.AsType[unclear](err); ok {
		return Answer{Problem: string(cause)}
	}
	eligible, isBool := result.(bool)
	if err != nil || !isBool {
		return Answer{Problem: r.misfit()}
	}
	return Answer{Eligible: &eligible}
}
