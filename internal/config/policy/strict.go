package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"
)

// mostSteps bounds a run by counting, not by a clock, so that the answer is the same on any machine.
const mostSteps = 200_000

// unclear is why a policy cannot answer.
type unclear string

func (u unclear) Error() string { return string(u) }

// sources remembers how each part was written, for a cause to quote.
type sources map[ast.Node]string

func (s sources) Visit(node *ast.Node) { s[*node] = (*node).String() }

// strictly sends every read and operator through a run. Left alone, expr reads a missing
// fact as nil and finds values of different types unequal, and so answers without knowing.
type strictly struct{ sources sources }

func (s strictly) Visit(node *ast.Node) {
	call := func(name string, arguments ...ast.Node) {
		source := &ast.StringNode{Value: s.sources[*node]}
		*node = &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: append([]ast.Node{source}, arguments...)}
	}
	switch found := (*node).(type) {
	case *ast.IdentifierNode:
		if found.Value == receivedAt {
			call("$received")
		}
	case *ast.PointerNode:
		call("$item", found)
	case *ast.MemberNode:
		if !found.Method {
			call("$read", found.Node, found.Property)
		}
	case *ast.BinaryNode:
		if slices.Contains(strictOperators, found.Operator) {
			call("$operate", &ast.StringNode{Value: found.Operator}, found.Left, found.Right)
		}
	}
}

// run is one evaluation.
type run struct {
	received time.Time
	facts    map[string]any
	steps    int
	// lastRead says which fact was read last, and what kind of value it is.
	lastRead string
}

func decode(raw []byte) (map[string]any, error) {
	decoded := map[string]any{}
	if len(raw) == 0 {
		return decoded, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	err := decoder.Decode(&decoded)
	return decoded, err
}

func (r *run) environment() map[string]any {
	return map[string]any{facts: r.facts, "$received": r.receivedAt, "$read": r.read, "$item": r.item, "$operate": r.operate}
}

func (r *run) receivedAt(string) (time.Time, error) {
	if r.received.IsZero() {
		return r.received, unclear("request.received_at is missing or in the future, so nobody knows when the customer asked")
	}
	return r.received, nil
}

func (r *run) read(source string, from, key any) (any, error) {
	name, named := key.(string)
	index, numbered := key.(int)
	if object, ok := from.(map[string]any); ok && named {
		if value, found := object[name]; found {
			return r.use(source, value)
		}
	} else if list, ok := from.([]any); ok && numbered {
		if index < 0 {
			index += len(list)
		}
		if index >= 0 && index < len(list) {
			return r.use(source, list[index])
		}
	}
	return nil, unclear(source + " is missing")
}

func (r *run) item(_ string, value any) (any, error) { return r.use("an item of a list", value) }

func (r *run) use(source string, value any) (any, error) {
	r.lastRead = source + " is " + kindOf(value)
	switch value := value.(type) {
	case nil:
		return nil, unclear(r.lastRead)
	case json.Number:
		number, exact := fromJSON(value)
		if !exact {
			return nil, unclear(source + " has more digits than can be compared exactly")
		}
		return number, r.spend(1)
	case string:
		return value, r.spend(1 + len(value)/16)
	case []any:
		return value, r.spend(1 + len(value))
	}
	return value, r.spend(1)
}

func (r *run) spend(steps int) error {
	if r.steps += steps; r.steps > mostSteps {
		return unclear(fmt.Sprintf("the facts are so large that it takes more than %d steps", mostSteps))
	}
	return nil
}

// misfit words a failure inside expr, whose own message could quote a masked value.
func (r *run) misfit() string {
	if r.lastRead == "" {
		return "it does not give true or false"
	}
	return r.lastRead + " of a form that the policy cannot use there"
}

func kindOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "text"
	case int, int64, float64, json.Number, time.Month, time.Weekday:
		return "a number"
	case time.Time:
		return "a time"
	case time.Duration:
		return "a duration"
	case []any:
		return "a list"
	}
	return "an object"
}
