package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestImportSaysWhatItTookAndWhatNot(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	shell, file := newShell(t, "DATABASE_URL="+database.URL), filepath.Join(t.TempDir(), "backlog.csv")
	require.NoError(t, os.WriteFile(file, []byte("\"Ref, ours\",Failed at\nrun-1,2020-01-31 09:00\n"), 0o600))
	require.Contains(t, shell.fail("import", file), "--column key=COLUMN")
	args := []string{"import", file, "--column", "key=Ref, ours", "--time-zone", "Europe/Berlin"}

	require.Equal(t, `{"key":"run-1","payload":{},"failed":"2020-01-31T08:00:00Z"}`+
		"\nWould add: 1. Already in the inbox: 0. Refused: 0. Nothing was changed.\n", shell.run(append(args, "--dry-run")...))
	require.Contains(t, shell.run(args...), "Added: 1. Already in the inbox: 0.")

	require.NoError(t, os.WriteFile(file, []byte("key\nrun-1\nrun-2\nrun-2\n"), 0o600))
	output, err := shell.command("import", file).CombinedOutput()
	require.EqualError(t, err, "exit status 1")
	require.Contains(t, string(output), "row 4: key is also on row 3")
	require.Contains(t, string(output), "Added: 1. Already in the inbox: 1. Refused: 1.")

	var log []string
	require.NoError(t, database.Gorm.Raw("SELECT concat_ws(' ', actor, action, subject, detail) FROM audit_events ORDER BY id").Scan(&log).Error)
	require.Len(t, log, 4, "a start and an end for each, and nothing for the dry run")
	require.Equal(t, "the command line import_finished backlog.csv Rows: 3. Added by then: 1. Already in the inbox: 1. Refused: 1.", log[3])
}

func TestImportNamesTheFlagThatAnswersAFilesQuestion(t *testing.T) {
	t.Parallel()
	shell, file := newShell(t, "DATABASE_URL="+pgtest.New(t).URL), filepath.Join(t.TempDir(), "backlog.csv")
	require.NoError(t, os.WriteFile(file, []byte("key;customer\r\nrun-1;J\xf6rg\r\n"), 0o600))
	require.Regexp(t, `--encoding NAME.*\n  --encoding windows-1252 +"run-1;Jörg"`, shell.fail("import", file))
	require.Contains(t, shell.run("import", file, "--dry-run", "--encoding", "windows-1252"), `"customer":"Jörg"`)

	const workbook = "../intake/importer/testdata/libreoffice/worked-on.xlsx"
	require.Regexp(t, `(?s)no sheet called "May".*--sheet "November".*--sheet "December"`, shell.fail("import", workbook, "--sheet", "May"))
	require.Contains(t, shell.run("import", workbook, "--sheet", "December", "--column", "payment=", "--column", "amount="), "Added: 1.")
}
