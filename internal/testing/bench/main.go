// Command bench measures a built inbox beside its peers, in one run on one durable PostgreSQL.
// It is a module of its own, so that the peers stay out of the product's dependencies.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"

	"recovery-inbox/internal/platform/postgres/embedded"
)

// bench is what the measurements share.
type bench struct {
	program  string
	dir      string
	postgres *embedded.Server
	provider *provider
	results  results
	// peakMemory is the most that any of the inbox's processes had resident, in bytes.
	peakMemory int64
}

func main() {
	program := flag.String("inbox", "", "the recovery-inbox program to measure")
	only := flag.String("only", "", `measure only "writes" or "pages"`)
	operations := flag.Int("operations", 1_000_000, "how many operations the pages are measured at")
	flag.Parse()
	if err := run(*program, *only, *operations); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(program, only string, operations int) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b := &bench{program: program, provider: startProvider()}
	defer b.provider.Close()
	if b.dir, err = os.MkdirTemp("", "recovery-inbox-bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if b.postgres, err = embedded.Start(ctx, filepath.Join(b.dir, "data")); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.postgres.Release()) }()

	if only != "pages" {
		if err := b.measureWrites(ctx); err != nil {
			return err
		}
	}
	if only != "writes" {
		if err := b.measurePages(ctx, operations); err != nil {
			return err
		}
	}
	b.results.atMost("Peak resident memory", megabytes(float64(b.peakMemory)/1e6), "the limit", megabytes(100), 1)
	return b.results.print(os.Stdout)
}

// newDatabase gives each program an empty database on the one server.
func (b *bench) newDatabase(ctx context.Context, name string) (*pgxpool.Pool, error) {
	admin, err := pgxpool.New(ctx, b.postgres.URL(embedded.Database))
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	if _, err := admin.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(b.postgres.URL(name))
	if err != nil {
		return nil, err
	}
	config.MaxConns = poolSize
	return pgxpool.NewWithConfig(ctx, config)
}

func progress(format string, values ...any) { fmt.Fprintf(os.Stderr, format+"\n", values...) }
