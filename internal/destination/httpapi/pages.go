package httpapi

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/setting"
)

const (
	defaultMaxPages = 100
	mostPages       = 10_000
)

var nextInHeader = regexp.MustCompile(`(?i)<([^>]*)>[^<]*;\s*rel="?next\b`)

// lookup says where a destination's effects are listed, and how one page leads to the next.
type lookup struct {
	address address
	// items is empty where the address answers with one object or 404.
	items       string
	next        string
	pageParam   string
	firstNumber int
	maxPages    int
}

func readLookup(settings setting.Value, shared *client) *lookup {
	l := &lookup{
		address:     shared.readAddress(settings.Get("url"), "key"),
		items:       readPath(settings.Get("items")),
		next:        readPath(settings.Get("next")),
		pageParam:   settings.Get("page_param").Text(""),
		firstNumber: settings.Get("first_page").Int(1, 0, 1),
		maxPages:    settings.Get("max_pages").Int(defaultMaxPages, 1, mostPages),
	}
	switch {
	case l.next != "" && l.pageParam != "":
		settings.Get("page_param").Fail("cannot be combined with next")
	case l.items == "" && (l.next != "" || l.pageParam != ""):
		settings.Get("items").Fail("is required for a list with pages")
	case l.pageParam == "" && settings.Get("first_page").IsSet():
		settings.Get("first_page").Fail("needs page_param")
	}
	return l
}

func (l *lookup) firstPage(values destination.Values) (*url.URL, error) {
	target, err := l.address.fill(values)
	if err != nil || l.pageParam == "" {
		return target, err
	}
	return l.numbered(target, 0), nil
}

// pageAfter returns the address of the next page, or nil after the last one.
func (l *lookup) pageAfter(current *url.URL, pagesRead int, page gjson.Result, header http.Header) (*url.URL, error) {
	if l.pageParam != "" {
		if len(document.At(page, l.items).Array()) == 0 {
			return nil, nil //nolint:nilnil // The list has ended.
		}
		return l.numbered(current, pagesRead), nil
	}
	link, err := l.nextLink(page, header)
	if err != nil || link == "" {
		return nil, err
	}
	next, err := current.Parse(link)
	// The request carries the destination's credentials, so a reply must not steer it elsewhere.
	if err != nil || originOf(next) != l.address.origin {
		return nil, errors.New("the link to the next page leads away from the configured host")
	}
	next.User = l.address.user
	return next, nil
}

func (l *lookup) nextLink(page gjson.Result, header http.Header) (string, error) {
	link := document.At(page, l.next)
	if !document.IsBlank(link) && link.Type != gjson.False {
		// A bare cursor would be taken for a relative path, where another list may answer.
		if link.Type != gjson.String || !strings.ContainsAny(link.Str, "/?") {
			return "", errors.New("the link to the next page is not a URL")
		}
		return link.Str, nil
	}
	if found := nextInHeader.FindStringSubmatch(strings.Join(header.Values("Link"), ",")); found != nil {
		return found[1], nil
	}
	if page.Get("has_more").Type == gjson.True {
		return "", errors.New("the list has more pages, but no link to the next")
	}
	return "", nil
}

func (l *lookup) numbered(target *url.URL, pagesRead int) *url.URL {
	prefix := url.QueryEscape(l.pageParam) + "="
	pairs := slices.DeleteFunc(strings.Split(target.RawQuery, "&"), func(pair string) bool {
		return pair == "" || strings.HasPrefix(pair, prefix)
	})
	page := *target
	page.RawQuery = strings.Join(append(pairs, prefix+strconv.Itoa(l.firstNumber+pagesRead)), "&")
	return &page
}
