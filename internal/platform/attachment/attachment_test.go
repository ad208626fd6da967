package attachment_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/attachment"
)

func TestANameIsSafeToSaveAFileUnder(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"Bank statement, Zoë.JPEG": "Bank statement, Zoë.JPEG",
		`C:\Users\sam\..\shot.jpg`: "shot.jpg",
		"../../.profile":           "profile.jpg",
		"page.html":                "page.html.jpg",
		"a\"\r\nSet-Cookie: b.jpg": "a___Set-Cookie_ b.jpg",
		"photo\u202egpj.exe":       "photo_gpj.exe.jpg",
		"\xff\x00.jpg":             "__.jpg",
		".jpg":                     "attachment.jpg",
		strings.Repeat("é", 300):   strings.Repeat("é", 100) + ".jpg",
	} {
		assert.Equal(t, want, attachment.SafeName(given, attachment.JPEG), given)
	}
}
