package web

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// AskedChoice is the encoding and the sheets that the request names, or else those that were saved.
func AskedChoice(c echo.Context, saved sheet.Choice) sheet.Choice {
	encoding, sheets := c.FormValue("encoding"), c.Request().Form["sheet"]
	if encoding == "" && len(sheets) == 0 {
		return saved
	}
	return sheet.Choice{Encoding: encoding, Sheets: sheets}
}

// AskAboutFile shows the question that opening a file raised, or why the answer did not help. Any other error it returns.
func (s *Site) AskAboutFile(c echo.Context, page ui.Page, file ui.File, err error) error {
	if !sheet.IsRefusal(err) {
		return err
	}
	question, asks := errors.AsType[*sheet.Question](err)
	var form ui.Form
	if !asks || c.FormValue("encoding")+c.FormValue("sheet") != "" {
		form.Errors = []ui.FieldError{{Message: asSentence(err)}}
	}
	return s.Render(c, FormStatus(form), page, ui.FileQuestion(file, question, form))
}

// ColumnsOf is what the pages show of a table whose columns are being chosen.
func ColumnsOf(file ui.File, fields sheet.Fields, table *sheet.Sheet) (ui.Columns, error) {
	samples, err := table.Samples()
	return ui.Columns{File: file, Fields: fields, Table: table, Samples: samples, Export: importer.ExportName(table)}, err
}

// PostedReading is how the fields of columnChoices say to read a file. The defaults are the caller's to add.
func PostedReading(c echo.Context, fields sheet.Fields) models.ImportSettings {
	return models.ImportSettings{
		Choice: AskedChoice(c, sheet.Choice{}), Columns: postedColumns(c, fields), DateOrder: sheet.DateOrder(c.FormValue("date_order")),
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

// GuessColumns puts into the form what was saved for this table, or else the columns that its header suggests,
// with an error for each that it leaves in doubt.
func GuessColumns(form *ui.Form, fields sheet.Fields, table *sheet.Sheet, saved models.ImportSettings) {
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

// RefusedColumns is RefusedForm for the choices of how to read a file, whose errors name fields in words.
func RefusedColumns(c echo.Context, err error) (ui.Form, bool) {
	form, refused := RefusedForm(c, err)
	if !refused {
		return RefusedFile(c, "", err)
	}
	form.Errors[0].Field = strings.ReplaceAll(form.Errors[0].Field, " ", "_")
	return form, true
}
