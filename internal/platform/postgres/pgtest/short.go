package pgtest

import (
	"strings"
	"sync"
	"testing"
)

var mainJob sync.Map

// MainJob keeps a test and its subtests in go test -short. Call it before asking for a database.
func MainJob(t testing.TB) { mainJob.Store(topLevel(t), true) }

// SkipIfShort leaves all but the main job out of go test -short. Every function here that gives
// a database calls it, so only a test that starts a server or a program of its own has to.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if _, kept := mainJob.Load(topLevel(t)); testing.Short() && !kept {
		t.Skip("-short plays only the main job on PostgreSQL")
	}
}

func topLevel(t testing.TB) string {
	name, _, _ := strings.Cut(t.Name(), "/")
	return name
}
