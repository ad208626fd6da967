package record

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

var (
	// markup is whatever can mean something within a line, bare links and mentions included.
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#!$@]|://|(?i:www)\\.")
	breaks = regexp.MustCompile(`[\s\p{Cc}\p{Zl}\p{Zp}]+`)
)

// Markdown prints the record. No line starts with a user's text, and none of it is read as markup.
func (r *Record) Markdown() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# Recovery record: %s\n", literal(r.Title))
	for _, section := range r.Sections() {
		fmt.Fprintf(&out, "\n## %s\n\n", section.Title)
		for _, line := range section.Lines {
			if line.Label == "" {
				fmt.Fprintf(&out, "- %s\n", literal(line.Text))
			} else {
				fmt.Fprintf(&out, "- **%s:** %s\n", literal(line.Label), literal(line.Text))
			}
		}
	}
	return out.Bytes()
}

func literal(text string) string {
	return markup.ReplaceAllStringFunc(strings.TrimSpace(breaks.ReplaceAllString(text, " ")), func(found string) string {
		if stem, isHost := strings.CutSuffix(found, "."); isHost {
			return stem + `\.`
		}
		return `\` + found
	})
}
