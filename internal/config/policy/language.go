package policy

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A zone must be known on a host without a zone database, too.

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// The two names that a policy can read.
const (
	receivedAt = "received_at"
	facts      = "facts"
)

// These are lists of what is allowed, so that a new release of expr cannot bring in a clock.
var (
	builtins = strings.Fields("date duration timezone all any none one count filter map len abs ceil floor round lower upper trim hasPrefix hasSuffix")
	methods  = strings.Fields("Add AddDate Sub Before After Equal Truncate In UTC Unix Format Year Month Day YearDay Weekday Hour Minute Hours Minutes Seconds String")
)

var timeOperators = strings.Fields("== != < <= > >= + -")

const optionalFacts = `a missing fact goes to review; for one that is optional, ask "name" in facts`

type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

func keepsToTheLanguage(root ast.Node) (first error) {
	ast.Walk(&root, visitor(func(node ast.Node) {
		if first == nil {
			first = refuse(node)
		}
	}))
	return first
}

func refuse(node ast.Node) error {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		if node.Value != receivedAt && node.Value != facts {
			return fmt.Errorf("cannot use %s: a policy reads only received_at and facts", node.Value)
		}
	case *ast.BuiltinNode:
		return refuseCall(node)
	case *ast.MemberNode:
		if name, ok := node.Property.(*ast.StringNode); node.Method && (!ok || !slices.Contains(methods, name.Value)) {
			return fmt.Errorf("cannot call %s: the methods are %s", node, strings.Join(methods, ", "))
		}
	case *ast.BinaryNode:
		return refuseOperator(node)
	case *ast.ChainNode, *ast.NilNode:
		return errors.New("cannot use ?. or nil: " + optionalFacts)
	case *ast.VariableDeclaratorNode, *ast.SequenceNode:
		return errors.New("must be one expression, without let or ;")
	case *ast.PredicateNode:
		if ast.Find(node.Node, func(inner ast.Node) bool { _, loops := inner.(*ast.PredicateNode); return loops }) != nil {
			return errors.New("cannot have a loop inside a loop")
		}
	}
	return nil
}

func refuseOperator(node *ast.BinaryNode) error {
	_, literal := node.Right.(*ast.StringNode)
	switch {
	case node.Operator == "??":
		return errors.New("cannot use ??: " + optionalFacts)
	case node.Operator == ".." || node.Operator == "**" || node.Operator == "^":
		return fmt.Errorf("cannot use the operator %s", node.Operator)
	case node.Operator == "matches" && !literal:
		return errors.New("must give matches its pattern in quotes")
	}
	return nil
}

// timesAreRead refuses received_at - facts.charged_at. JSON holds no times, so it could never decide.
func timesAreRead(typed ast.Node) error {
	misuse := ast.Find(typed, func(node ast.Node) bool {
		pair, ok := node.(*ast.BinaryNode)
		return ok && slices.Contains(timeOperators, pair.Operator) &&
			(isTemporal(pair.Left) && isFact(pair.Right) || isFact(pair.Left) && isTemporal(pair.Right))
	})
	if misuse != nil {
		return fmt.Errorf("cannot use %s: a fact is not a time or a duration until date() or duration() has read it", misuse)
	}
	return nil
}

func isTemporal(node ast.Node) bool {
	return node.Type() == reflect.TypeFor[time.Time]() || node.Type() == reflect.TypeFor[time.Duration]()
}

func isFact(node ast.Node) bool {
	if member, ok := node.(*ast.MemberNode); ok {
		return isFact(member.Node)
	}
	name, ok := node.(*ast.IdentifierNode)
	return ok && name.Value == facts
}

// refuseCall also tries quoted arguments, so that duration("1 day") stops the start and not each request.
func refuseCall(call *ast.BuiltinNode) (err error) {
	if call.Name == "now" {
		return errors.New("cannot use now(): a policy judges by received_at, the moment of the request")
	}
	if !slices.Contains(builtins, call.Name) {
		return fmt.Errorf("cannot call %s(): the functions are %s", call.Name, strings.Join(builtins, ", "))
	}
	if len(call.Arguments) != 1 {
		return nil
	}
	if text, quoted := call.Arguments[0].(*ast.StringNode); quoted {
		switch call.Name {
		case "date":
			_, err = date(text.Value)
		case "timezone":
			_, err = timezone(text.Value)
		case "duration":
			if _, err = time.ParseDuration(text.Value); err != nil {
				err = fmt.Errorf(`%w; the longest unit is h, so 30 days is "720h"`, err)
			}
		}
	}
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", call, err)
	}
	return nil
}

// functions replaces the builtins that would consult the host's time zone.
func functions() []expr.Option {
	return []expr.Option{
		expr.Function("date", func(args ...any) (any, error) { return date(args[0].(string)) }, date),
		expr.Function("timezone", func(args ...any) (any, error) { return timezone(args[0].(string)) }, timezone),
	}
}

func date(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), nil
		}
	}
	return time.Time{}, errNoDate
}

var errNoDate = errors.New("a date is written 2026-12-01T10:00:00Z, with its offset, or 2026-12-01")

func timezone(name string) (*time.Location, error) {
	if name != "UTC" && !strings.Contains(name, "/") {
		return nil, errors.New("a zone is UTC or a place, such as Europe/Berlin")
	}
	return time.LoadLocation(name)
}
