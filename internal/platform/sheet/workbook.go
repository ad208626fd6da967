package sheet

import (
	"encoding/xml"
	"path"
	"regexp"
	"strconv"
	"strings"
)

const (
	mostSheets = 250
	// keptPerItem is what a string or a row costs beyond its bytes, with room for its list to grow.
	keptPerItem = 32
)

// escaped is how a workbook writes a character that XML cannot hold.
var escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// workbook is what the sheets of an xlsx file share. Parts that hold no cells, such as pivot caches, are never unpacked.
type workbook struct {
	*archive
	sheets []sheetEntry
	texts  []string
	// styles holds each style's number format, and general that of a cell with none.
	styles  []*format
	general *format
}

type sheetEntry struct {
	name, part string
	hidden     bool
}

// link points from one part to another. Its kind is the last word of its type.
type link struct{ id, kind, part string }

func readWorkbook(parts *archive) (*workbook, error) {
	book, main := &workbook{archive: parts, general: &format{decimals: anyDecimals}}, "xl/workbook.xml"
	links, err := book.linksOf("")
	if err != nil {
		return nil, err
	}
	for _, found := range links {
		if found.kind == "officeDocument" {
			main = found.part
		}
	}
	if links, err = book.linksOf(main); err != nil {
		return nil, err
	}
	if err := book.readSheetList(main, links); err != nil {
		return nil, err
	}
	// Some programs write these two where they always are, and no link to them.
	styles, texts := "xl/styles.xml", "xl/sharedStrings.xml"
	for _, found := range links {
		switch found.kind {
		case "styles":
			styles = found.part
		case "sharedStrings":
			texts = found.part
		}
	}
	if err := book.readStyles(styles); err != nil {
		return nil, err
	}
	return book, book.readTexts(texts)
}

func (b *workbook) has(part string) bool { return b.parts[partName(part)] != nil }

func (b *workbook) linksOf(part string) (links []link, err error) {
	folder, file := path.Split(part)
	list := folder + "_rels/" + file + ".rels"
	if !b.has(list) {
		return nil, nil
	}
	err = b.walkTags(list, func(tag xml.StartElement) error {
		kind, target := attribute(tag, "Type"), attribute(tag, "Target")
		if !strings.HasPrefix(target, "/") {
			target = path.Join(folder, target)
		}
		found := link{attribute(tag, "Id"), path.Base(kind), target}
		links = append(links, found)
		return b.spend(0, 8*keptPerItem+len(found.id)+len(kind)+len(target))
	})
	return links, err
}

func (b *workbook) readSheetList(main string, links []link) error {
	const longestName = 200
	byID := map[string]link{}
	for _, found := range links {
		byID[found.id] = found
	}
	return b.walkTags(main, func(tag xml.StartElement) error {
		switch tag.Name.Local {
		case "workbookPr":
			b.general.from1904 = b.general.from1904 || isSet(tag, "date1904")
		case "sheet":
			name, state, target := attribute(tag, "name"), attribute(tag, "state"), byID[attribute(tag, "id")]
			switch {
			case name == "" || len(name) > longestName || target.part == "":
				return errUnreadableWorkbook
			case len(b.sheets) == mostSheets:
				return Error("the workbook is over the limit of 250 sheets; copy the table to a new workbook")
			case target.kind != "chartsheet":
				b.sheets = append(b.sheets, sheetEntry{name, target.part, state == "hidden" || state == "veryHidden"})
			}
		}
		return nil
	})
}

func (b *workbook) readStyles(part string) error {
	if !b.has(part) {
		return nil
	}
	formats, list := map[int]*format{}, ""
	add := func(id int, code string) error {
		formats[id] = readFormat(code)
		formats[id].from1904 = b.general.from1904
		return b.spend(100*len(code), 8*keptPerItem+3*len(code))
	}
	return b.walk(part, func(token xml.Token) error {
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == list {
			if list == "cellXfs" {
				return errEnough
			}
			list = ""
		}
		tag, _ := token.(xml.StartElement)
		id, _ := strconv.Atoi(attribute(tag, "numFmtId"))
		switch name := tag.Name.Local; {
		case name == "numFmts" || name == "cellXfs":
			list = name
		case name == "numFmt" && list == "numFmts":
			return add(id, attribute(tag, "formatCode"))
		case name == "xf" && list == "cellXfs":
			if formats[id] == nil {
				if err := add(id, builtInFormat(id)); err != nil {
					return err
				}
			}
			b.styles = append(b.styles, formats[id])
			return b.spend(0, keptPerItem)
		}
		return nil
	})
}

func (b *workbook) readTexts(part string) error {
	if !b.has(part) {
		return nil
	}
	var value gatherer
	return b.walk(part, func(token xml.Token) error {
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "si" {
			b.texts = append(b.texts, unescape(string(value.text)))
			kept := keptPerItem + len(value.text)
			value.reset()
			return b.spend(0, kept)
		}
		return value.take(token)
	})
}

// gatherer joins the pieces of a cell's value or of a shared text, without its formula and its guide to pronunciation.
type gatherer struct {
	text            []byte
	inValue, inRuby bool
	// hasValue is set even by an empty one.
	hasValue, hasFormula bool
}

func (g *gatherer) reset() { *g = gatherer{text: g.text[:0]} }

func (g *gatherer) take(token xml.Token) error {
	switch found := token.(type) {
	case xml.StartElement:
		name := found.Name.Local
		g.inValue, g.inRuby = name == "t" || name == "v", g.inRuby || name == "rPh"
		g.hasValue, g.hasFormula = g.hasValue || g.inValue, g.hasFormula || name == "f"
	case xml.EndElement:
		g.inValue, g.inRuby = false, g.inRuby && found.Name.Local != "rPh"
	case xml.CharData:
		if g.inValue && !g.inRuby {
			g.text = append(g.text, found...)
		}
	}
	if len(g.text) > longestText {
		return errLongText
	}
	return nil
}

func unescape(text string) string {
	if strings.Contains(text, "_x") {
		text = escaped.ReplaceAllStringFunc(text, func(escape string) string {
			if code, _ := strconv.ParseUint(escape[2:6], 16, 16); code != 0 {
				return string(rune(code))
			}
			return escape
		})
	}
	return trim(text)
}
