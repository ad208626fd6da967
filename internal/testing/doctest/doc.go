// Package doctest holds no code, only the tests of the manual: its links resolve, its
// configurations are valid, and its commands run. docs/design/development.md says how to write an example.
package doctest
