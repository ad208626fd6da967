package importer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet/sheettest"
	"recovery-inbox/internal/testing/apptest"
)

func TestAnImportThatAnEarlierReleaseBeganAddsOnlyWhatItsPreviewShowed(t *testing.T) {
	t.Parallel()
	app, texts := apptest.New(t), sheettest.Texts
	support := app.As(app.Support)
	november := sheettest.Sheet{Name: "November", Rows: [][]sheettest.Cell{texts("key"), texts("a")}}
	december := sheettest.Sheet{Name: "December", Rows: [][]sheettest.Cell{texts("key"), texts("b")}}
	one := start(support, preview(t, app, support, sheettest.Workbook{Sheets: []sheettest.Sheet{november}}.File(t), nil))
	two := start(support, preview(t, app, support, sheettest.Workbook{Sheets: []sheettest.Sheet{november, december}}.File(t), nil))
	// That release read one sheet, and did not note which.
	require.NoError(t, app.DB.Exec("UPDATE imports SET size = 1, settings = settings - 'Sheets'").Error)

	app.Advance(time.Hour)

	require.Equal(t, "Added 1 of 1 row", support.Get(one.Path).Text("#import-standing"))
	require.Equal(t, "Stopped after 0 of 1 row", support.Get(two.Path).Text("#import-standing"))
	require.Equal(t, 1, count(t, app, "operations"))
}
