package web

import (
	"io"

	"github.com/labstack/echo/v4"
)

// SendCSV streams a file. An error before its first byte becomes a page, and a later one breaks the connection.
func SendCSV(c echo.Context, name string, write func(io.Writer) error) error {
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	header.Set(echo.HeaderContentDisposition, `attachment; filename="`+name+`.csv"`)
	err := write(c.Response())
	if err != nil && !c.Response().Committed {
		header.Del(echo.HeaderContentType)
		header.Del(echo.HeaderContentDisposition)
	}
	return err
}
