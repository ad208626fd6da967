package destination

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination/document"
)

// MaxReply is the most that is kept of a reply, in bytes.
const MaxReply = 1 << 20

// A longer wait is more likely a fault than a wish, and would hold an operation for good.
const maxRetryAfter = 24 * time.Hour

// Exchange is what happened on the wire.
type Exchange struct {
	// Connected is false only when it is certain that nothing was written.
	Connected bool
	// Status is zero when no answer came.
	Status int
	Header http.Header
	// Body holds at most MaxReply bytes, with the destination's own secrets blanked.
	Body []byte
	// Truncated is set when the body was longer than that, or broke off.
	Truncated bool
	// Failure says what went wrong in transport, without the address or any secret.
	Failure string
}

// UsualHeaders names the reply headers that are kept as evidence at any destination.
func UsualHeaders() []string {
	return []string{"Request-Id", "X-Request-Id", "Retry-After", "Idempotent-Replayed"}
}

// Succeeded reports whether the status is a 2xx.
func (e Exchange) Succeeded() bool {
	return e.Status >= http.StatusOK && e.Status < http.StatusMultipleChoices
}

// JSON is the body, if it is one whole JSON document. Otherwise it does not exist.
func (e Exchange) JSON() gjson.Result {
	if e.Truncated {
		return gjson.Result{}
	}
	return document.Parse(e.Body)
}

// RetryAt is the time that the answer's Retry-After names, or zero.
func (e Exchange) RetryAt(now time.Time) time.Time {
	retryAfter := e.header("Retry-After")
	var wait time.Duration
	// A number that is out of range comes back as the largest, and is still a wish to wait.
	if seconds, err := strconv.ParseUint(retryAfter, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		wait = date.Sub(now)
	}
	if wait <= 0 {
		return time.Time{}
	}
	return now.Add(min(wait, maxRetryAfter))
}

func (e Exchange) explanation() string {
	if e.Succeeded() {
		return cmp.Or(e.Failure, "the reply does not say what happened")
	}
	body := e.JSON()
	for _, path := range []string{"error.message", "detail", "message", "title", "error", "errors.0.message", "errors.0"} {
		if text := body.Get(path).Str; text != "" {
			return text
		}
	}
	return cmp.Or(e.Failure, http.StatusText(e.Status), "no answer came")
}

// header ignores case, because callers report headers as their libraries spell them.
func (e Exchange) header(name string) string {
	for key, values := range e.Header {
		if strings.EqualFold(key, name) && len(values) > 0 {
			return strings.TrimSpace(values[0])
		}
	}
	return ""
}
