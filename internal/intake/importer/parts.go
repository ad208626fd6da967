package importer

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"recovery-inbox/internal/platform/sheet"
)

var partHeading = regexp.MustCompile(`(?i)^payload\.(.+?)(:json)?$`)

// part is a column such as payload.contact.email. Its cells are text unless
// the heading ends in :json, since 01234 is a postcode more often than a number.
type part struct {
	index  int
	path   []string
	isJSON bool
}

func (p part) name() string { return "payload." + strings.Join(p.path, ".") }

// IsPart reports whether a column with this heading goes into the payload, unless a field is read from it.
func IsPart(heading string) bool { return partHeading.MatchString(heading) }

func partsIn(header []string, columns sheet.Mapping) (parts []part, err error) {
	for index, heading := range header {
		match := partHeading.FindStringSubmatch(heading)
		if match == nil || columns.Uses(index+1) {
			continue
		}
		path := strings.Split(match[1], ".")
		for _, other := range parts {
			if shared := min(len(path), len(other.path)); slices.Equal(path[:shared], other.path[:shared]) {
				return nil, sheet.Error(fmt.Sprintf("columns %q and %q fill the same part of the payload; remove one", header[other.index], heading))
			}
		}
		parts = append(parts, part{index, path, match[2] != ""})
	}
	return parts, nil
}

// build leaves empty cells out, and returns nothing if all are.
func build(parts []part, row sheet.Row) (string, error) {
	root := map[string]any{}
	for _, part := range parts {
		cell := row.Cell(part.index + 1)
		if err := cell.CheckIntact(); err != nil {
			return "", invalid(part.name(), "%v", err)
		}
		if cell.Text == "" {
			continue
		}
		var value any = cell.Text
		if part.isJSON {
			if value = json.RawMessage(cell.JSON()); !json.Valid([]byte(cell.JSON())) {
				return "", invalid(part.name(), "must be JSON, such as 12.5, true or [1, 2]")
			}
		}
		object, last := root, len(part.path)-1
		for _, step := range part.path[:last] {
			inner, ok := object[step].(map[string]any)
			if !ok {
				inner = map[string]any{}
				object[step] = inner
			}
			object = inner
		}
		object[part.path[last]] = value
	}
	if len(root) == 0 {
		return "", nil
	}
	encoded, err := json.Marshal(root)
	return string(encoded), err
}
