package web

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/api"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/views/ui"
)

const (
	// uploadTimeout lets the largest file arrive at one megabit a second.
	uploadTimeout = 10 * time.Minute
	// wholeBodyKey holds an upload's body without the limit, for readUpload and withAttachment alone.
	wholeBodyKey = "whole body"

	errNoFile sheet.Error = "choose a CSV or xlsx file"
)

// isUpload is true for the routes that end in /upload. Their handlers call Upload, behind their guards.
func isUpload(c echo.Context) bool {
	return c.Request().Method == http.MethodPost && strings.HasSuffix(c.Path(), "/upload")
}

// Upload hands the posted file to keep, and goes on to the address that this returns. A refused file shows the page again.
func Upload(c echo.Context, page FormPage, keep func(name string, content []byte) (next string, err error)) error {
	var next string
	name, content, err := readUpload(c)
	if err == nil {
		next, err = keep(name, content)
	}
	if form, refused := refusedFile(c, "file", err); refused {
		return page(c, form)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, next)
}

// readUpload returns the file of an upload form. One that is missing or too large is a sheet.Error.
func readUpload(c echo.Context) (name string, content []byte, err error) {
	const mostBytes = sheet.MostBytes + api.MaxBodyBytes/16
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
	return PostedForm(c, input.FieldError{Field: field, Problem: asSentence(problem)}), true
}

func asSentence(problem error) string {
	text := problem.Error()
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

func LimitBody(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		if isUpload(c) || mayAttach(c) {
			// The limit stays in place for all but the one reader of files, which has its own.
			c.Set(wholeBodyKey, request.Body)
		} else if request.ContentLength > api.MaxBodyBytes {
			return echo.ErrStatusRequestEntityTooLarge
		}
		request.Body = http.MaxBytesReader(c.Response().Writer, request.Body, api.MaxBodyBytes)
		return next(c)
	}
}
