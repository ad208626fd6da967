// Package decide makes every decision about an operation, and does no I/O. The inbox loads a Case,
// begins a Change on it, calls one of the Change's methods, and writes what Settle returns.
//
// The rules say what is true and what is allowed. This package says what then goes into the history,
// who is told, and which job comes next. Start with change.go, and then attempt.go.
package decide
