package pgtest

import (
	"encoding/base64"
	"encoding/hex"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Dump is a database's rows as pg_dump writes them.
type Dump string

// DumpOf runs pg_dump. The downloaded PostgreSQL has none, so without an installed one the test is skipped.
func DumpOf(t testing.TB, url string) Dump {
	t.Helper()
	program, err := exec.LookPath("pg_dump")
	if err != nil {
		t.Skip("pg_dump is not installed")
	}
	var complaint strings.Builder
	command := exec.CommandContext(t.Context(), program, "--data-only", "--dbname", url) //nolint:gosec // The address is the test's own.
	command.Stderr = &complaint
	text, err := command.Output()
	require.NoError(t, err, complaint.String())
	return Dump(text)
}

// Rows returns every line of data.
func (d Dump) Rows() []string {
	return slices.DeleteFunc(strings.Split(string(d), "\n"), func(line string) bool { return !strings.Contains(line, "\t") })
}

// Holding returns each row that holds the text of six bytes or more, in any case, in base64 or as bytes, after the name of its table.
func (d Dump) Holding(text string) (rows []string) {
	spellings := []string{text}
	// Base64 spells a text in three ways, by where it starts.
	for start := range 3 {
		whole := text[start:]
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	for _, spelling := range spellings {
		spellings = append(spellings, hex.EncodeToString([]byte(spelling)))
	}
	var table string
	for line := range strings.Lines(string(d)) {
		if copied, found := strings.CutPrefix(line, "COPY public."); found {
			table, _, _ = strings.Cut(copied, " ")
		} else if strings.Contains(strings.ToLower(line), strings.ToLower(text)) ||
			slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(line, spelling) }) {
			rows = append(rows, table+": "+line)
		}
	}
	return rows
}
