package demo

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
)

func listenOnLoopback(ctx context.Context, address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !isLoopback(host) {
		return nil, fmt.Errorf("--listen must be a loopback address such as 127.0.0.1:8080, not %q: "+
			"the demo signs anyone in without a password", address)
	}
	if net.ParseIP(host) == nil {
		// A resolver could give "localhost" any address.
		host = "127.0.0.1"
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// refuseOtherHosts keeps out a page of another site whose name has been pointed at loopback.
func refuseOtherHosts(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !isLoopback((&url.URL{Host: c.Request().Host}).Hostname()) {
			return c.String(http.StatusMisdirectedRequest, "The demo answers only at localhost or a loopback address.\n")
		}
		return next(c)
	}
}
