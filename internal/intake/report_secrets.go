package intake

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/mask"
)

// WithoutCredentials blanks the passwords and tokens in a report's errors and headers, and their echoes in its replies.
func WithoutCredentials(report inbox.Report) inbox.Report {
	var found []string
	for _, attempt := range report.Attempts {
		found = append(found, mask.FindCredentials(attempt.Error)...)
		for name, values := range attempt.Header {
			for _, value := range values {
				found = append(found, mask.FindCredentials(name+": "+value)...)
				if mask.NamesCredential(name) {
					found = append(found, value)
				}
			}
		}
		// A success is evidence, and what it calls a token may be the effect's id.
		if attempt.Status >= http.StatusBadRequest {
			found = append(found, mask.FindCredentials(string(attempt.Body))...)
		}
	}
	// A reply is compared with the key and the payload, so their values must stay in it.
	credentials := mask.NewCredentials(slices.DeleteFunc(found, func(value string) bool {
		return len(value) < shortestEcho || strings.Contains(report.Key, value) || bytes.Contains(report.Payload, []byte(value))
	}))
	report.Attempts = slices.Clone(report.Attempts)
	for i := range report.Attempts {
		attempt := &report.Attempts[i]
		attempt.Error, attempt.Body = credentials.Error(attempt.Error), []byte(credentials.Blank(string(attempt.Body)))
		attempt.Header = attempt.Header.Clone()
		for _, values := range attempt.Header {
			for j, value := range values {
				values[j] = credentials.Blank(value)
			}
		}
	}
	return report
}

// A shorter value would be found in a reply by chance, and blanking it would corrupt the evidence.
const shortestEcho = 6
