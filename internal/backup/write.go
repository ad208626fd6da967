package backup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"recovery-inbox/models"
)

// Write saves one snapshot of the database, which stays in use meanwhile. The file is private,
// and takes its name only once it is whole and on disk.
func Write(ctx context.Context, url, path string) error {
	// Typing backup for restore must not destroy the only copy. An empty file is what mktemp leaves.
	if info, err := os.Lstat(path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		return fmt.Errorf("%s exists already, and a backup replaces nothing: choose another name", path)
	}
	source, err := inspect(ctx, url)
	if err != nil {
		return err
	}
	if !source.hasInbox {
		return errNoInbox
	}
	dump, err := source.program(ctx, "pg_dump", "--format=custom", "--no-password", "--lock-wait-timeout=10min")
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-*")
	if err != nil {
		return fmt.Errorf("create %s: %w", path, err)
	}
	defer os.Remove(partial.Name()) // It is gone once it has been renamed.
	if err := errors.Join(fill(partial, dump), partial.Close()); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	return syncName(path)
}

// syncName makes the file's new name outlast a power cut.
func syncName(path string) error {
	directory, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}

func fill(file *os.File, dump *program) error {
	digest := sha256.New()
	archive, err := dump.StdoutPipe()
	if err != nil {
		return err
	}
	if err := dump.Start(); err != nil {
		return dump.explain(err)
	}
	if _, err := io.Copy(io.MultiWriter(file, digest), archive); err != nil {
		// All that pg_dump knows of a full disk is that its pipe broke.
		_, _ = archive.Close(), dump.Wait()
		return fmt.Errorf("no backup was made: %w", err)
	}
	if err := dump.explain(dump.Wait()); err != nil {
		return err
	}
	if _, err := file.WriteString(trailer(digest.Sum(nil))); err != nil {
		return err
	}
	return file.Sync()
}

// trailer follows the archive, which has no checksum over all of it. pg_restore does not read that far.
func trailer(digest []byte) string { return fmt.Sprintf("\nrecovery-inbox sha256 %x\n", digest) }

// Audit puts a backup in the audit log, since it is a copy of everything. Like Write, it does not migrate.
func Audit(ctx context.Context, url, path string, now time.Time) error {
	conn, err := connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, "INSERT INTO audit_events (at, actor, action, subject, detail) VALUES ($1, $2, $3, $4, '')",
		now, models.CommandLine.Name, models.AuditBackupWritten, strings.ToValidUTF8(filepath.Base(path), "?"))
	return err
}
