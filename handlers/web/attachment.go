package web

import (
	"bytes"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/api"
	"recovery-inbox/internal/platform/attachment"
)

const (
	attachmentKey = "attachment"
	// mostSkipped is how much of a file that is too large is read and dropped. A browser shows no answer
	// until it has sent all, and the fields after the file are needed to show the form again.
	mostSkipped = 1 << 30
	// partOverhead is charged for each field, so that empty ones are bounded too.
	partOverhead = 100
	// attachTimeout lets the largest file arrive at 350 kilobits a second. Others may be waiting for its place.
	attachTimeout = 2 * time.Minute
)

// fileRoom has a place for each posted file that this process holds, which keeps them to 10 MB between them.
var fileRoom = make(chan struct{}, 2)

// mayAttach is true for an operation's form that can carry a file.
func mayAttach(c echo.Context) bool {
	request := c.Request()
	return request.Method == http.MethodPost && strings.HasPrefix(c.Path(), "/operations/:id/") &&
		strings.HasPrefix(request.Header.Get(echo.HeaderContentType), echo.MIMEMultipartForm)
}

// Attachment returns the file that came with the form, or nil. The inbox judges it.
func Attachment(c echo.Context) *attachment.File {
	if file, posted := c.Get(attachmentKey).(*attachment.File); posted {
		return file
	}
	// A form that is not multipart gives only the name, and the person must not think that the file went with it.
	if name := c.Request().PostForm.Get(attachment.Field); name != "" {
		return &attachment.File{Name: name}
	}
	return nil
}

// withAttachment reads the form's fields as ParseForm does, and holds its one file until the post has been answered.
func withAttachment(c echo.Context, next echo.HandlerFunc) error {
	request := c.Request()
	_, parameters, err := mime.ParseMediaType(request.Header.Get(echo.HeaderContentType))
	if err != nil || request.ParseForm() != nil {
		return echo.ErrBadRequest
	}
	request.MultipartForm = &multipart.Form{}
	body, _ := c.Get(wholeBodyKey).(io.ReadCloser)
	parts := multipart.NewReader(http.MaxBytesReader(c.Response().Writer, body, mostSkipped), parameters["boundary"])
	part, room, err := readFields(request, parts, api.MaxBodyBytes)
	if err != nil {
		return err
	} else if part == nil {
		return next(c)
	}
	// A visitor's file is dropped, and their text is kept through the sign-in.
	if Actor(c).IsPerson() {
		select {
		case fileRoom <- struct{}{}:
			defer func() { <-fileRoom }()
		case <-request.Context().Done():
			return request.Context().Err()
		}
		if err := keepFile(c, part); err != nil {
			return err
		}
		defer c.Set(attachmentKey, nil)
	}
	// If any of it is left, the post will be refused, so the fields that came before it will do.
	if left, err := io.Copy(io.Discard, part); err != nil && left > 0 {
		return next(c)
	}
	if second, _, err := readFields(request, parts, room); err != nil {
		return err
	} else if second != nil {
		return Refuse(http.StatusBadRequest, "Attach one file at a time", NotCalled)
	}
	return next(c)
}

// readFields adds to the request's form until it meets a file, which it returns with the room that is left for more fields.
func readFields(request *http.Request, parts *multipart.Reader, room int64) (*multipart.Part, int64, error) {
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A body that is cut off gives an error that wraps it.
			return nil, room, nil
		} else if err != nil {
			return nil, 0, echo.ErrBadRequest
		}
		name := part.FormName()
		if name == attachment.Field && part.FileName() != "" {
			return part, room, nil
		}
		value, err := io.ReadAll(io.LimitReader(part, room))
		if err != nil {
			return nil, 0, echo.ErrBadRequest
		}
		if room -= int64(len(name) + len(value) + partOverhead); room < 0 {
			return nil, 0, echo.ErrStatusRequestEntityTooLarge
		}
		request.PostForm.Add(name, string(value))
		request.Form.Add(name, string(value))
	}
}

// keepFile takes just enough of a file that is too large to show that it is.
func keepFile(c echo.Context, part *multipart.Part) error {
	if err := http.NewResponseController(c.Response().Writer).SetReadDeadline(time.Now().Add(attachTimeout)); err != nil {
		return err
	}
	most := int64(attachment.MostBytes + 1)
	if length := c.Request().ContentLength; length >= 0 {
		most = min(most, length)
	}
	// Growing by steps would leave several copies of it behind.
	content := bytes.NewBuffer(make([]byte, 0, most+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(part, most)); err != nil {
		return echo.ErrBadRequest
	}
	c.Set(attachmentKey, &attachment.File{Name: part.FileName(), Content: content.Bytes()})
	return nil
}

// postedContent is all that tells one post of a form from another.
func postedContent(c echo.Context) [][]byte {
	content := [][]byte{[]byte(c.Request().PostForm.Encode())}
	if file := Attachment(c); file != nil {
		content = append(content, []byte(file.Name), file.Content)
	}
	return content
}
