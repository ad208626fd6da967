// Package attachment says which files people may attach, and under what name they are kept.
package attachment

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"

	"recovery-inbox/internal/platform/input"
)

const (
	// Field is the name of the form's field.
	Field = "attachment"
	// MostBytes is 5 MB by the more generous way of counting, so that no file which a system shows as 5 MB is refused.
	MostBytes = 5 << 20
	// TooLarge is the problem of a larger one.
	TooLarge = "is larger than 5 MB"

	longestStem = 100
)

// MediaType is one of those that a browser cannot run as a page.
type MediaType string

// The media types.
const (
	PNG  MediaType = "image/png"
	JPEG MediaType = "image/jpeg"
	PDF  MediaType = "application/pdf"
)

// extensions has the usual one first.
var extensions = map[MediaType][]string{PNG: {".png"}, JPEG: {".jpg", ".jpeg"}, PDF: {".pdf"}}

// IsImage reports whether a page can show it.
func (m MediaType) IsImage() bool { return m != PDF }

// File is as it was posted. Of one that is too large, any start longer than MostBytes will do.
type File struct {
	Name    string
	Content []byte
}

// MediaType goes by the content alone. A file that cannot be attached is an *input.FieldError.
func (f File) MediaType() (MediaType, error) {
	var problem string
	switch found := MediaType(http.DetectContentType(f.Content)); {
	case len(f.Content) == 0:
		problem = "is empty"
	case len(f.Content) > MostBytes:
		problem = TooLarge
	case extensions[found] == nil:
		problem = "is not a PNG, JPEG or PDF. Its content decides that, not its name"
	default:
		return found, nil
	}
	return "", &input.FieldError{Field: Field, Problem: problem}
}

// SafeName is short, names no folder, hides no character, and ends as the type says, so that a saved copy opens as what it is.
func SafeName(name string, kind MediaType) string {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || r == unicode.ReplacementChar || strings.ContainsRune(`"<>:|?*%`, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	extension := extensions[kind][0]
	if given := path.Ext(name); slices.Contains(extensions[kind], strings.ToLower(given)) {
		name, extension = strings.TrimSuffix(name, given), given
	}
	return cmp.Or(strings.Trim(fmt.Sprintf("%.*s", longestStem, name), " ."), Field) + extension
}
