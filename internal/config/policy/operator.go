package policy

import (
	"cmp"
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// longestNumber keeps arithmetic quick.
const longestNumber = 64

var strictOperators = strings.Fields("== != < <= > >= in + - * /")

func (r *run) operate(source, operator string, left, right any) (any, error) {
	if err := r.spend(1); err != nil {
		return nil, err
	}
	var result any
	var fits bool
	switch operator {
	case "in":
		return r.contains(source, right, left)
	case "+", "-", "*", "/":
		result, fits = calculate(operator, left, right)
	default:
		result, fits = compare(operator, left, right)
	}
	if !fits {
		return nil, unclear(source + " has no exact answer for " + kindOf(left) + " and " + kindOf(right))
	}
	return result, nil
}

func (r *run) contains(source string, collection, wanted any) (any, error) {
	name, named := wanted.(string)
	if object, ok := collection.(map[string]any); ok && named {
		return object[name] != nil, nil
	}
	list, ok := collection.([]any)
	if !ok {
		return nil, unclear(source + " looks for " + kindOf(wanted) + " in " + kindOf(collection))
	}
	for _, item := range list {
		item, err := r.use("an item in "+source, item)
		if err != nil {
			return nil, err
		}
		if equal, err := r.operate(source, "==", wanted, item); err != nil || equal == true {
			return equal, err
		}
	}
	return false, nil
}

func compare(operator string, left, right any) (result, fits bool) {
	if kindOf(left) != kindOf(right) {
		return false, false
	}
	var order int
	switch left := left.(type) {
	case bool:
		return (left == right) == (operator == "=="), operator == "==" || operator == "!="
	case string:
		order = cmp.Compare(left, right.(string))
	case time.Time:
		order = left.Compare(right.(time.Time))
	default:
		a, b := exactly(left), exactly(right)
		if a == nil || b == nil {
			return false, false
		}
		order = a.Cmp(b)
	}
	switch {
	case order < 0:
		return operator == "<" || operator == "<=" || operator == "!=", true
	case order > 0:
		return operator == ">" || operator == ">=" || operator == "!=", true
	}
	return operator == "==" || operator == "<=" || operator == ">=", true
}

func calculate(operator string, left, right any) (result any, fits bool) {
	switch kindOf(left) + operator + kindOf(right) {
	case "text+text":
		return left.(string) + right.(string), true
	case "a time-a time":
		return left.(time.Time).Sub(right.(time.Time)), true
	case "a time+a duration":
		return left.(time.Time).Add(right.(time.Duration)), true
	case "a duration+a time":
		return right.(time.Time).Add(left.(time.Duration)), true
	case "a time-a duration":
		return left.(time.Time).Add(-right.(time.Duration)), true
	case "a duration+a duration", "a duration-a duration", "a duration*a number", "a number*a duration", "a duration/a number":
		if length := arithmetic(operator, left, right); length != nil {
			nanoseconds := new(big.Int).Quo(length.Num(), length.Denom())
			return time.Duration(nanoseconds.Int64()), nanoseconds.IsInt64()
		}
	case "a number+a number", "a number-a number", "a number*a number", "a number/a number", "a duration/a duration":
		if number := arithmetic(operator, left, right); number != nil {
			result, exact := held(number)
			// A third has no exact form, so a quotient alone is rounded.
			return result, exact || operator == "/"
		}
	}
	return nil, false
}

// arithmetic is decimal, so that 0.1 + 0.2 is 0.3. It returns nil where there is no answer.
func arithmetic(operator string, left, right any) *big.Rat {
	a, b := exactly(left), exactly(right)
	switch {
	case a == nil || b == nil || operator == "/" && b.Sign() == 0:
		return nil
	case operator == "+":
		return a.Add(a, b)
	case operator == "-":
		return a.Sub(a, b)
	case operator == "*":
		return a.Mul(a, b)
	}
	return a.Quo(a, b)
}

// exactly reads a float as the decimal that it was written as. It returns nil for what is no quantity.
func exactly(value any) *big.Rat {
	switch value := value.(type) {
	case int:
		return big.NewRat(int64(value), 1)
	case int64:
		return big.NewRat(value, 1)
	case time.Duration:
		return exactly(int64(value))
	case time.Month:
		return exactly(int(value))
	case time.Weekday:
		return exactly(int(value))
	case float64:
		number, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'g', -1, 64))
		return number
	}
	return nil
}

// held returns a number as expr holds it, and whether that loses nothing.
func held(number *big.Rat) (value any, exact bool) {
	if number.IsInt() && number.Num().IsInt64() {
		return int(number.Num().Int64()), true
	}
	nearest, _ := number.Float64()
	back := exactly(nearest)
	return nearest, back != nil && back.Cmp(number) == 0
}

func fromJSON(text json.Number) (value any, exact bool) {
	_, exponent, _ := strings.Cut(strings.ToLower(string(text)), "e")
	if len(text) > longestNumber || len(exponent) > len("-99") {
		return nil, false
	}
	number, _ := new(big.Rat).SetString(string(text))
	return held(number)
}
