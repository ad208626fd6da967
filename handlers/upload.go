package handlers

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

const (
	// uploadTimeout lets the largest file arrive at one megabit a second.
	uploadTimeout = 10 * time.Minute
	// wholeBodyKey holds an upload's body without the limit, for readUpload alone.
	wholeBodyKey = "whole body"

	errNoFile sheet.Error = "choose a CSV or xlsx file"
)

// isUpload is true for the routes that end in /upload. Their handlers call readUpload, behind their guards.
func isUpload(c echo.Context) bool {
	return c.Request().Method == http.MethodPost && strings.HasSuffix(c.Path(), "/upload")
}

// readUpload returns the file of an upload form. One that is missing or too large is a sheet.Error.
func readUpload(c echo.Context) (name string, content []byte, err error) {
	const mostBytes = sheet.MostBytes + maxBodyBytes/16
	request := c.Request()
	if request.ContentLength > mostBytes {
		return "", nil, sheet.ErrTooLarge
	}
	if err := http.NewResponseController(c.Response().Writer).SetReadDeadline(time.Now().Add(uploadTimeout)); err != nil {
		return "", nil, err
	}
	body, _ := c.Get(wholeBodyKey).(io.ReadCloser)
	request.Body = http.MaxBytesReader(c.Response().Writer, body, mostBytes)
	parts, err := request.MultipartReader()
	if err != nil {
		return "", nil, errNoFile
	}
	var stamp string
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", nil, uploadError(err)
		}
		var value bytes.Buffer
		if part.FileName() != "" && name == "" {
			// Growing by steps would leave several copies of it behind.
			value.Grow(int(max(request.ContentLength, 0)) + bytes.MinRead)
		}
		if _, err := value.ReadFrom(part); err != nil {
			return "", nil, uploadError(err)
		}
		if part.FormName() == stampField {
			stamp = value.String()
		} else if name == "" {
			name, content = part.FileName(), value.Bytes()
		}
	}
	if name == "" {
		return "", nil, errNoFile
	}
	name = strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", ""), "")
	return cmp.Or(fmt.Sprintf("%.255s", name), "file"), content, beginPost(c, stamp, []byte(name), content)
}

func uploadError(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return sheet.ErrTooLarge
	}
	return sheet.Error("the file did not arrive whole; upload it again")
}

// refusedFile returns a form that says what is wrong with a file, if err does.
func refusedFile(c echo.Context, field string, err error) (ui.Form, bool) {
	problem, ok := errors.AsType[sheet.Error](err)
	if !ok {
		return ui.Form{}, false
	}
	return postedForm(c, ui.FieldError{Field: field, Message: asSentence(problem)}), true
}

func asSentence(problem error) string {
	text := problem.Error()
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// askedChoice is the encoding and the sheets that the request names, or else those that were saved.
func askedChoice(c echo.Context, saved sheet.Choice) sheet.Choice {
	encoding, sheets := c.FormValue("encoding"), c.Request().Form["sheet"]
	if encoding == "" && len(sheets) == 0 {
		return saved
	}
	return sheet.Choice{Encoding: encoding, Sheets: sheets}
}

// askAboutFile shows the question that opening a file raised, or why the answer did not help. Any other error it returns.
func (s *server) askAboutFile(c echo.Context, page ui.Page, file ui.File, err error) error {
	if !sheet.IsRefusal(err) {
		return err
	}
	question, asks := errors.AsType[*sheet.Question](err)
	var form ui.Form
	if !asks || c.FormValue("encoding")+c.FormValue("sheet") != "" {
		form.Errors = []ui.FieldError{{Message: asSentence(err)}}
	}
	return s.render(c, formStatus(form), page, ui.FileQuestion(file, question, form))
}

// columnsOf is what the pages show of a table whose columns are being chosen.
func columnsOf(file ui.File, fields sheet.Fields, table *sheet.Sheet) (ui.Columns, error) {
	samples, err := table.Samples()
	return ui.Columns{File: file, Fields: fields, Table: table, Samples: samples, Export: importer.ExportName(table)}, err
}

// postedReading is how the fields of columnChoices say to read a file. The defaults are the caller's to add.
func postedReading(c echo.Context, fields sheet.Fields) models.ImportSettings {
	return models.ImportSettings{
		Choice: askedChoice(c, sheet.Choice{}), Columns: postedColumns(c, fields), DateOrder: sheet.DateOrder(c.FormValue("date_order")),
	}
}

// postedColumns reads which column holds each field. A position that is no number becomes one that no file has.
func postedColumns(c echo.Context, fields sheet.Fields) sheet.Mapping {
	columns := sheet.Mapping{}
	for _, field := range fields {
		position, err := strconv.Atoi(cmp.Or(c.FormValue(field.Name), "0"))
		if err != nil {
			position = -1
		}
		columns[field.Name] = position
	}
	return columns
}

// guessColumns puts into the form what was saved for this table, or else the columns that its header suggests,
// with an error for each that it leaves in doubt.
func guessColumns(form *ui.Form, fields sheet.Fields, table *sheet.Sheet, saved models.ImportSettings) {
	chosen := saved.Columns
	if !slices.Equal(saved.Sheets, table.Choice.Sheets) && saved.Sheets != nil {
		chosen = nil
	}
	form.Values.Set("date_order", string(saved.DateOrder))
	columns, doubts := importer.Guess(fields, table, chosen)
	for field, position := range columns {
		form.Values.Set(field, strconv.Itoa(position))
	}
	for _, doubt := range doubts {
		form.Errors = append(form.Errors, ui.FieldError{Field: doubt.Field, Message: "Choose one: " + doubt.Cause + "."})
	}
}

// refusedColumns is refusedForm for the choices of how to read a file, whose errors name fields in words.
func refusedColumns(c echo.Context, err error) (ui.Form, bool) {
	form, refused := refusedForm(c, err)
	if !refused {
		return refusedFile(c, "", err)
	}
	form.Errors[0].Field = strings.ReplaceAll(form.Errors[0].Field, " ", "_")
	return form, true
}
