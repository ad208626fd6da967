package signin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzASignInLeadsOnlyToThisSite(f *testing.F) {
	for _, seed := range []string{"/operations/1?q=a", "//other.example.com", `/\other.example.com`, "/\t/other.example.com", "/#\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, next string) {
		// As a browser reads it.
		followed := strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(localURL(next))
		require.Regexp(t, `^/($|[^/])`, followed)
	})
}
