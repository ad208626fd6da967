package sheet_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet"
)

func TestWrittenCellsStayText(t *testing.T) {
	t.Parallel()
	var file strings.Builder
	writer, err := sheet.NewWriter(&file)
	require.NoError(t, err)

	require.NoError(t, writer.Write("=A1", "+1", "-1", "@x", " =A1", "\t=A1", "a=b", ""))
	require.NoError(t, writer.Flush())

	require.Equal(t, "\ufeff'=A1,'+1,'-1,'@x,' =A1,'\t=A1,a=b,\n", file.String())
}
