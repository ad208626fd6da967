package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding is one way to read text that is not UTF-8.
type Encoding struct {
	Name, Label string
	// Preview is some of the file's lines, read this way.
	Preview string
}

// Encodings are those in which Excel on Windows or a Mac saves CSV, the commonest first.
func Encodings() []Encoding {
	return []Encoding{
		{Name: "windows-1252", Label: "Western Europe and the Americas (Windows-1252)"},
		{Name: "windows-1250", Label: "Central Europe (Windows-1250)"},
		{Name: "windows-1251", Label: "Cyrillic (Windows-1251)"},
		{Name: "windows-1253", Label: "Greek (Windows-1253)"},
		{Name: "windows-1254", Label: "Turkish (Windows-1254)"},
		{Name: "shift_jis", Label: "Japanese (Shift JIS)"},
		{Name: "gbk", Label: "Simplified Chinese (GBK)"},
		{Name: "euc-kr", Label: "Korean (EUC-KR)"},
		{Name: "macintosh", Label: "Older Macs (Mac OS Roman)"},
	}
}

// text is a file with the encoding that applies unless it has a byte order mark.
type text struct {
	file     *io.SectionReader
	encoding encoding.Encoding
}

func (t text) reader() io.Reader {
	return transform.NewReader(io.NewSectionReader(t.file, 0, t.file.Size()), unicode.BOMOverride(t.encoding.NewDecoder()))
}

// decode checks that all of the file is text in the named encoding, and asks for another if not.
func decode(file *io.SectionReader, name string) (text, error) {
	decoded := text{file, encoding.Nop}
	if name != "" {
		named, err := htmlindex.Get(name)
		if err != nil {
			return decoded, askEncoding(file, fmt.Sprintf("%q is not an encoding", name))
		} else if named != unicode.UTF8 {
			decoded.encoding = named
		}
	}
	reader, line, misread := bufio.NewReader(decoded.reader()), 1, 0
	for {
		character, size, err := reader.ReadRune()
		switch {
		case errors.Is(err, io.EOF) && misread > 0:
			return decoded, notText(decoded, name, misread)
		case errors.Is(err, io.EOF):
			return decoded, nil
		case err != nil:
			return decoded, err
		case character == 0:
			return decoded, errorf("line %d is not text; save the file as “CSV UTF-8” or as xlsx", line)
		case character == '\n':
			line++
		case character == utf8.RuneError && misread == 0 && (size == 1 || decoded.encoding != encoding.Nop):
			misread = line
		}
	}
}

func notText(decoded text, name string, line int) error {
	start := make([]byte, len("\ufeff"))
	if _, err := decoded.file.ReadAt(start, 0); err == nil && string(start) == "\ufeff" {
		return errorf("line %d is not UTF-8 text, though the file is marked so; save it again as “CSV UTF-8” or as xlsx", line)
	}
	if decoded.encoding == encoding.Nop {
		name = "UTF-8"
	}
	return askEncoding(decoded.file, fmt.Sprintf("line %d is not %s text", line, name))
}

func askEncoding(file *io.SectionReader, cause string) error {
	question, sample := &Question{Cause: cause, Encodings: Encodings()}, tellingLines(file)
	for index, offered := range question.Encodings {
		named, err := htmlindex.Get(offered.Name)
		if err != nil {
			return err
		}
		preview, err := named.NewDecoder().Bytes(sample)
		if err != nil {
			return err
		}
		question.Encodings[index].Preview = strings.TrimSpace(string(preview))
	}
	return question
}

// tellingLines are the first few that differ from one encoding to the next, cut to the part that does.
func tellingLines(file *io.SectionReader) (sample []byte) {
	const lines, before, after = 2, 40, 50
	reader := bufio.NewReader(io.NewSectionReader(file, 0, file.Size()))
	for found := 0; found < lines; {
		line, err := reader.ReadSlice('\n')
		if at := slices.IndexFunc(line, func(b byte) bool { return b >= utf8.RuneSelf }); at >= 0 {
			sample = append(append(sample, bytes.Trim(line[max(at-before, 0):min(at+after, len(line))], "\r\n")...), '\n')
			found++
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	return sample
}
