// Package input holds the one error for bad input, from a request, a form or a command.
package input

import "strings"

// FieldError says what to change in one part of the input. Nothing was changed.
type FieldError struct {
	// Field is empty if no one part is at fault.
	Field string
	// Problem follows the field's name, as in "is required". Where only a form shows it, it is a whole sentence.
	Problem string
}

func (e *FieldError) Error() string { return strings.TrimSpace(e.Field + " " + e.Problem) }
