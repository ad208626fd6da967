package embedded

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/stretchr/testify/require"
)

// publicDir makes a directory that PostgreSQL's account can enter, and returns that account too.
func publicDir(t *testing.T) (string, *account) {
	t.Helper()
	dir := shortDataDir(t)
	require.NoError(t, os.Chmod(dir, 0o755))
	runAs, err := accountFor()
	require.NoError(t, err)
	return dir, runAs
}

func TestAClusterGetsItsOwnVersionAndANewOneTheNewest(t *testing.T) {
	// Not parallel: a script cannot be run while another test's fork still has it open for writing.
	root, runAs := publicDir(t)
	for _, version := range []string{"14", "15", "17"} {
		require.NoError(t, os.Mkdir(filepath.Join(root, version), 0o755))
		script := fmt.Sprintf("#!/bin/sh\necho 'postgres (PostgreSQL) %s.2 (Debian)'\n", version)
		require.NoError(t, os.WriteFile(filepath.Join(root, version, "postgres"), []byte(script), 0o755))
	}
	programs := programSource{installed: []string{filepath.Join(root, "*", "postgres")}}

	require.Equal(t, "17", filepath.Base(programs.newestInstalled(t.Context(), anyVersion, runAs)))
	require.Equal(t, "15", filepath.Base(programs.newestInstalled(t.Context(), 15, runAs)))
	require.Empty(t, programs.newestInstalled(t.Context(), 16, runAs))
}

func TestADownloadWithTheWrongChecksumIsRefused(t *testing.T) {
	t.Parallel()
	requested := make(chan string, 1)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requested <- r.URL.Path
		fmt.Fprint(w, "not PostgreSQL")
	}))
	defer mirror.Close()
	programs := programSource{download: embeddedpostgres.DownloadProvider{BaseURL: mirror.URL, CacheDir: t.TempDir()}}

	_, err := join(t.Context(), *clusterIn(t.TempDir()), programs)

	require.ErrorContains(t, err, "SHA-256 mismatch")
	require.ErrorContains(t, err, "install PostgreSQL 15 or later")
	require.Contains(t, <-requested, "/postgresql-17.")
}

// The checksums are compiled in, so no mirror made here can pass them: this begins at the unpacked download.
func TestTheServerRunsFromDownloadedPrograms(t *testing.T) {
	t.Parallel()
	root, runAs := publicDir(t)
	binDir, err := systemPrograms().find(t.Context(), anyVersion, runAs)
	require.NoError(t, err)
	unpacked := filepath.Join(root, "cache", "entry", "postgresql")
	require.NoError(t, os.MkdirAll(filepath.Dir(unpacked), 0o700))
	require.NoError(t, os.Symlink(filepath.Dir(binDir), unpacked))
	download := func(context.Context, embeddedpostgres.BinaryRequest) (*embeddedpostgres.Installation, error) {
		return &embeddedpostgres.Installation{Dir: unpacked, Release: func() error { return nil }}, nil
	}

	server, err := join(t.Context(), *clusterIn(t.TempDir()), programSource{download: embeddedpostgres.ProviderFunc(download)})

	require.NoError(t, err)
	require.NoError(t, server.Release())
}
