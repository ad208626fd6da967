package web

import (
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"
)

// A gzip writer takes most of a megabyte to make.
var gzipWriters = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed) // Only a wrong level fails.
	return writer
}}

// WriteCompressed answers with the content, gzipped if the browser accepts that.
func WriteCompressed(c echo.Context, status int, contentType string, content []byte) error {
	response := c.Response()
	response.Header().Add(echo.HeaderVary, echo.HeaderAcceptEncoding)
	if !strings.Contains(c.Request().Header.Get(echo.HeaderAcceptEncoding), "gzip") {
		return c.Blob(status, contentType, content)
	}
	response.Header().Set(echo.HeaderContentType, contentType)
	response.Header().Set(echo.HeaderContentEncoding, "gzip")
	response.WriteHeader(status)

	writer, _ := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(response)
	_, err := writer.Write(content)
	return errors.Join(err, writer.Close())
}
