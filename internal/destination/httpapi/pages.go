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

	"recovery-inbox/internal/config/setting"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
)

const (
	mostPages = 10_000
	// As deep as data.refunds.pageInfo.hasNextPage.
	deepestWrapper = 4
)

var (
	nextInHeader = regexp.MustCompile(`(?i)<([^>]*)>[^<]*;\s*rel="?next\b`)
	// These match the plain names of the fields and headers by which lists usually say that they go on.
	moreName       = regexp.MustCompile(`^((has)?more(results|items)?|hasnext(page)?|(is)?truncated|incomplete(results)?)$`)
	nextName       = regexp.MustCompile(`^(x|@odata\.)?(next(page|records)?(cursor|token|ur[il]|link|offset)?|continuation(token)?)$`)
	totalItemsName = regexp.MustCompile(`^x?(count|total(count|items|results|records|elements|entries|size)?)$`)
	totalPagesName = regexp.MustCompile(`^x?(totalpages|pagecount|lastpage)$`)
)

// progress is how much of a list has been read.
type progress struct {
	pages, items int
	lastWasEmpty bool
}

// lookup says where a destination's effects are listed, and how one page leads to the next.
type lookup struct {
	address address
	// items is empty where the address answers with one object.
	items       string
	absent      absence
	next        string
	pageParam   string
	firstNumber int
	maxPages    int
}

func readLookup(settings setting.Value, shared *client) *lookup {
	l := &lookup{
		address:     shared.readAddress(settings.Get("url"), "key"),
		items:       readPath(settings.Get("items")),
		absent:      readAbsence(settings.Get("absent")),
		next:        readPath(settings.Get("next")),
		pageParam:   settings.Get("page_param").Text(""),
		firstNumber: settings.Get("first_page").Int(1, 0, 1),
		maxPages:    settings.Get("max_pages").Int(destination.MostPages, 1, mostPages),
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

func (l *lookup) canShowAbsence() bool { return l.items != "" || l.absent.status != 0 }

// goesBy reports whether the address holds the payload's value at that path.
func (l *lookup) goesBy(path string) bool {
	return slices.Contains(destination.Placeholders(l.address.path+"?"+l.address.query), "payload."+path)
}

func (l *lookup) firstPage(values destination.Values) (*url.URL, error) {
	target, err := l.address.fill(values)
	if err != nil || l.pageParam == "" {
		return target, err
	}
	return l.numbered(target, 0), nil
}

// pageAfter returns the address of the next page, or nil after the last one.
func (l *lookup) pageAfter(current *url.URL, read progress, page destination.Exchange) (*url.URL, error) {
	if l.pageParam != "" {
		if read.lastWasEmpty {
			return nil, nil //nolint:nilnil // The list has ended.
		}
		return l.numbered(current, read.pages), nil
	}
	link, err := l.nextLink(page, read)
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

func (l *lookup) nextLink(page destination.Exchange, read progress) (string, error) {
	link := document.At(page.JSON(), l.next)
	if !document.IsBlank(link) && link.Type != gjson.False {
		// A bare cursor would be taken for a relative path, where another list may answer.
		if link.Type != gjson.String || !strings.ContainsAny(link.Str, "/?") {
			return "", errors.New("the link to the next page is not a URL")
		}
		return link.Str, nil
	}
	if found := nextInHeader.FindStringSubmatch(strings.Join(page.Header.Values("Link"), ",")); found != nil {
		return found[1], nil
	}
	if l.promisesMore(page, read) {
		return "", errors.New("the list has more pages, but no link to the next")
	}
	return "", nil
}

// promisesMore looks at all that a page says around its items, since paging that is not configured would hide effects.
func (l *lookup) promisesMore(page destination.Exchange, read progress) bool {
	// Where the configured link is there and empty, a total or a cursor may mean something else.
	ended := document.At(page.JSON(), l.next).Exists()
	says := func(name string, value gjson.Result) bool {
		switch name = document.PlainName(name); {
		case moreName.MatchString(name):
			return value.Bool()
		case ended:
			return false
		case totalItemsName.MatchString(name):
			return value.Int() > int64(read.items)
		case totalPagesName.MatchString(name):
			return value.Int() > int64(read.pages)
		}
		return nextName.MatchString(name) && !document.IsEmpty(value) && document.Text(value) != "0"
	}
	for name := range page.Header {
		if says(name, gjson.Result{Type: gjson.String, Str: page.Header.Get(name)}) {
			return true
		}
	}
	return page.Status == http.StatusPartialContent || anyOutsideLists(page.JSON(), says, deepestWrapper)
}

func anyOutsideLists(object gjson.Result, test func(name string, value gjson.Result) bool, levels int) bool {
	if !object.IsObject() || levels == 0 {
		return false
	}
	for name, value := range object.ForEach {
		if test(name.Str, value) || anyOutsideLists(value, test, levels-1) {
			return true
		}
	}
	return false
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
