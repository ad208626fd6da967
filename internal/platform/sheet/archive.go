package sheet

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// A workbook's size says nothing of what it unpacks to, so everything that reading it costs is counted.
const (
	// mostPacked leaves room for the copies that storing it makes. A larger one has too many cells, or pictures.
	mostPacked = 20_000_000
	// mostWork bounds the time. It is in bytes of XML, and a tag or an attribute costs workPerTag more.
	mostWork   = 400_000_000
	workPerTag = 8
	// mostKept bounds the memory, in bytes.
	mostKept = 64_000_000
	// longestText bounds a tag, and a cell. Excel's cells end at 32,767 characters.
	longestText = 1_000_000
	// No spreadsheet program comes near these.
	mostNested, mostAttributes = 100, 200
	// longestIndex bounds the archive's list of its parts.
	longestIndex = 2_000_000
)

const (
	errUnreadableWorkbook Error = "the file is not a readable xlsx workbook; save it again as xlsx or CSV"
	errHeavyWorkbook      Error = "the workbook unpacks to more than can be read; copy the table to a new workbook, or save it as CSV"
	errLongText           Error = "the workbook has a cell or a setting of over 1 MB; copy the table to a new workbook, or save it as CSV"
)

// archive reads the XML parts of a workbook within one budget.
type archive struct {
	parts      map[string]*zip.File
	work, kept int
}

func openArchive(file *io.SectionReader) (*archive, error) {
	limited := &limitedFile{file, longestIndex}
	index, err := zip.NewReader(limited, file.Size())
	if errors.Is(err, errOverLimit) {
		return nil, errHeavyWorkbook
	} else if err != nil {
		return nil, errUnreadableWorkbook
	}
	limited.left = mostWork
	opened := &archive{parts: map[string]*zip.File{}}
	for _, part := range index.File {
		opened.parts[partName(part.Name)] = part
	}
	return opened, nil
}

func partName(path string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(path, `\`, "/"), "/"))
}

func (a *archive) spend(work, kept int) error {
	if a.work, a.kept = a.work+work, a.kept+kept; a.work > mostWork || a.kept > mostKept {
		return errHeavyWorkbook
	}
	return nil
}

// errEnough ends a walk early.
var errEnough = errors.New("enough is read")

// walk shows a part's tags and text to visit.
func (a *archive) walk(name string, visit func(xml.Token) error) error {
	part := a.parts[partName(name)]
	if part == nil {
		return errUnreadableWorkbook
	} else if part.UncompressedSize64 > mostWork {
		return errHeavyWorkbook
	}
	unpacked, err := part.Open()
	if err != nil {
		return errUnreadableWorkbook
	}
	defer unpacked.Close()
	limited := &io.LimitedReader{R: unpacked}
	decoder := xml.NewDecoder(limited)
	for depth := 0; ; {
		limited.N = longestText
		token, err := decoder.RawToken()
		switch {
		case limited.N <= 0:
			return errLongText
		case err != nil && errors.Is(err, io.EOF) && depth == 0:
			return nil
		case err != nil:
			return errUnreadableWorkbook
		}
		work := longestText - int(limited.N) + workPerTag
		switch tag := token.(type) {
		case xml.StartElement:
			if depth, work = depth+1, work+workPerTag*len(tag.Attr); depth > mostNested || len(tag.Attr) > mostAttributes {
				return errUnreadableWorkbook
			}
		case xml.EndElement:
			depth--
		}
		if err := a.spend(work, 0); err != nil {
			return err
		}
		if err := visit(token); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// walkTags is walk for a part in which only the attributes matter.
func (a *archive) walkTags(name string, visit func(xml.StartElement) error) error {
	return a.walk(name, func(token xml.Token) error {
		if tag, ok := token.(xml.StartElement); ok {
			return visit(tag)
		}
		return nil
	})
}

func attribute(tag xml.StartElement, name string) string {
	for _, found := range tag.Attr {
		if found.Name.Local == name {
			return found.Value
		}
	}
	return ""
}

func isSet(tag xml.StartElement, name string) bool {
	value := attribute(tag, name)
	return value == "1" || value == "true"
}

type limitedFile struct {
	file io.ReaderAt
	left int
}

func (f *limitedFile) ReadAt(into []byte, offset int64) (int, error) {
	if f.left -= len(into); f.left < 0 {
		return 0, errOverLimit
	}
	return f.file.ReadAt(into, offset)
}
