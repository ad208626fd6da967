package money_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/money"
)

func FuzzParseNeverRounds(f *testing.F) {
	for _, seed := range []string{"500.00", " -0.10", "1.005", "92233720368547758.08", "1e3", "٣"} {
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, decimals uint8) {
		decimals %= 5
		minor, err := money.Parse(text, int(decimals))
		if err != nil {
			return
		}
		written, ok := new(big.Rat).SetString(strings.TrimSpace(text))
		require.True(t, ok)
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)
		require.Zero(t, written.Cmp(new(big.Rat).SetFrac(big.NewInt(minor), scale)))
	})
}

func FuzzFormatKeepsEveryDigit(f *testing.F) {
	f.Add(int64(123456789), uint8(2), uint8(0))
	f.Add(int64(-1<<63), uint8(3), uint8(2))
	f.Fuzz(func(t *testing.T, minor int64, decimals, currency uint8) {
		codes := []string{"EUR", "JPY", "KWD", "ISK", "ZZZ"}
		shown := money.Format(minor, codes[int(currency)%len(codes)], int(decimals%4))
		read, err := money.Parse(strings.Map(func(r rune) rune {
			if strings.ContainsRune("-.0123456789", r) {
				return r
			}
			return -1
		}, shown), int(decimals%4))
		require.NoError(t, err, shown)
		require.Equal(t, minor, read, shown)
	})
}
