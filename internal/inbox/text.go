package inbox

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"recovery-inbox/internal/destination"
)

// Limits on text, in characters.
const (
	longestName  = 255
	longestURL   = 2000
	longestWords = 5000
)

// checkText refuses what PostgreSQL cannot store as text, and what is too long.
func checkText(field, text string, longest int) error {
	switch {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return invalid(field, "must be UTF-8 text without NUL characters")
	case utf8.RuneCountInString(text) > longest:
		return invalid(field, fmt.Sprintf("must be at most %d characters", longest))
	}
	return nil
}

// CheckWords returns a *FieldError unless the text will do for what a person must write, such as a reason.
func CheckWords(field, text string) error {
	if strings.TrimSpace(text) == "" {
		return invalid(field, "must not be empty")
	}
	return checkText(field, text, longestWords)
}

// checkLabel refuses what would make two labels look alike and differ.
func checkLabel(field, label string) error {
	switch {
	case label == "":
		return invalid(field, "must not be empty")
	case label != strings.TrimSpace(label) || strings.ContainsFunc(label, unicode.IsControl):
		return invalid(field, "must not hold control characters, or start or end with a space")
	}
	return checkText(field, label, longestName)
}

func checkLink(field, link string) error {
	if link == "" {
		return nil
	}
	if address, ok := destination.WebAddress(link); !ok || address.User != nil {
		return invalid(field, "must be an http or https address without a password")
	}
	return checkText(field, link, longestURL)
}
