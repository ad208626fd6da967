// Package disttest runs the program as users get it. Its tests build it afresh, so only make test-dist runs them.
package disttest
