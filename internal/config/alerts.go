package config

import (
	"crypto/x509"
	"net/mail"
	"os"
	"slices"
	"strconv"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"recovery-inbox/internal/config/setting"
)

// Alerts says how people are told. Without routes, nobody is.
type Alerts struct {
	// To holds the emails of those who hear of what has no owner. Without any, managers and admins do.
	To []string
	// Routes are tried in order, until one takes the alert.
	Routes []Route
}

// RouteKind is a way of delivering alerts.
type RouteKind string

// The kinds of route.
const (
	RouteEmail   RouteKind = "email"
	RouteSlack   RouteKind = "slack"
	RouteWebhook RouteKind = "webhook"
)

// Route is one way out for alerts. Only the fields of its kind are set.
type Route struct {
	Name string
	Kind RouteKind
	// URL is a secret: Slack's holds the right to post.
	URL    string
	Signer *standardwebhooks.Webhook
	SMTP   SMTP
}

// Security says how a connection to a mail server is protected.
type Security string

// The kinds of protection.
const (
	StartTLS    Security = "starttls"
	ImplicitTLS Security = "tls"
	NoTLS       Security = "none"
)

var smtpPorts = map[Security]int{StartTLS: 587, ImplicitTLS: 465, NoTLS: 25}

// SMTP is a mail server and the account on it.
type SMTP struct {
	Host               string
	Port               int
	Security           Security
	Username, Password string
	From               string
	// Authorities is nil where the system's are trusted.
	Authorities *x509.CertPool
}

func readAlerts(settings setting.Value) Alerts {
	alerts := Alerts{To: settings.Get("to").Emails()}
	for _, item := range settings.Get("routes").Items() {
		route := readRoute(item)
		if route.Name != "" && slices.ContainsFunc(alerts.Routes, func(other Route) bool { return other.Name == route.Name }) {
			item.Fail("needs a name of its own, since an earlier route has the same")
		}
		alerts.Routes = append(alerts.Routes, route)
	}
	return alerts
}

func readRoute(settings setting.Value) Route {
	kind := settings.Get("kind").Required()
	route := Route{Kind: RouteKind(kind.Text("")), Name: settings.Get("name").Text(kind.Text(""))}
	switch route.Kind {
	case RouteEmail:
		route.SMTP = readSMTP(settings)
	case RouteSlack:
		route.URL = readAddress(settings.Get("url").Required())
	case RouteWebhook:
		route.URL, route.Signer = readAddress(settings.Get("url").Required()), readSigner(settings.Get("secret"))
	default:
		kind.Fail("must be one of: email, slack, webhook")
		settings.Skip()
		return Route{}
	}
	if route.Name == "" {
		settings.Get("name").Fail("must not be empty")
	}
	return route
}

func readSMTP(settings setting.Value) SMTP {
	const highestPort = 65535
	host, from, username := settings.Get("host").Required(), settings.Get("from").Required(), settings.Get("username")
	server := SMTP{
		Host: host.Text(""), From: from.Text(""), Username: username.Text(""), Password: settings.Get("password").Text(""),
		Security:    Security(settings.Get("security").OneOf(string(StartTLS), string(ImplicitTLS), string(NoTLS))),
		Authorities: readAuthorities(settings.Get("ca_file")),
	}
	server.Port = settings.Get("port").Int(smtpPorts[server.Security], 1, highestPort)
	if _, port, _ := strings.Cut(server.Host, ":"); strings.ContainsAny(server.Host, "/@ ") || isNumber(port) {
		host.Fail("must be a host name alone; its port goes under port")
	}
	if _, err := mail.ParseAddress(server.From); err != nil && server.From != "" {
		from.Fail("must be an email address, with or without a name")
	}
	if (server.Username == "") != (server.Password == "") {
		settings.Fail("needs both a username and a password, or neither")
	}
	if server.Username != "" && server.Security == NoTLS {
		username.Fail("needs security starttls or tls, so that the password is not sent in the clear")
	}
	return server
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func readAuthorities(value setting.Value) *x509.CertPool {
	if !value.IsSet() {
		return nil
	}
	pool := x509.NewCertPool()
	if pem, err := os.ReadFile(value.Text("")); err != nil || !pool.AppendCertsFromPEM(pem) {
		value.Fail("must name a readable file of PEM certificates")
	}
	return pool
}
