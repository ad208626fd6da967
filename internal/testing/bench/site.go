package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"
)

var errUnavailable = errors.New("the server refused for now")

// site is an HTTP client for one server. It follows no redirect, so a lost session is an error and not a fast page.
type site struct {
	url, token string
	client     *http.Client
}

func newSite(address, token string) *site {
	jar, _ := cookiejar.New(nil) // It never fails.
	return &site{url: address, token: token, client: &http.Client{
		Jar: jar, Transport: &http.Transport{MaxIdleConnsPerHost: 2 * floodClients, DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// do returns the body as it came over the wire.
func (s *site) do(ctx context.Context, method, path, body string, header http.Header, want int) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode == http.StatusServiceUnavailable {
		err = fmt.Errorf("%s %s: %w: %.300q", method, path, errUnavailable, answer)
	} else if err == nil && response.StatusCode != want {
		err = fmt.Errorf("%s %s answered %s: %.300q", method, path, response.Status, answer)
	}
	return answer, err
}

func (s *site) get(ctx context.Context, path string) ([]byte, error) {
	return s.do(ctx, http.MethodGet, path, "", http.Header{}, http.StatusOK)
}

// fetch is get as a browser does it.
func (s *site) fetch(ctx context.Context, path string) ([]byte, error) {
	return s.do(ctx, http.MethodGet, path, "", http.Header{"Accept-Encoding": {"gzip"}}, http.StatusOK)
}

func (s *site) time(ctx context.Context, path string) (time.Duration, error) {
	return p95(func() error {
		_, err := s.fetch(ctx, path)
		return err
	})
}

func (s *site) call(ctx context.Context, path, body string, want int) error {
	header := http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.token}}
	_, err := s.do(ctx, http.MethodPost, path, body, header, want)
	return err
}

func (s *site) submit(ctx context.Context, path string, form url.Values) error {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	_, err := s.do(ctx, http.MethodPost, path, form.Encode(), header, http.StatusSeeOther)
	return err
}
