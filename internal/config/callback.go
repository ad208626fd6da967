package config

import (
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"recovery-inbox/internal/config/setting"
	"recovery-inbox/internal/destination"
)

// Callback says where a workflow is told that its operations closed or reopened.
type Callback struct {
	// URL is for operations that bring no address of their own. It may be empty.
	URL    string
	Signer *standardwebhooks.Webhook
	hosts  []string
}

// Allows reports whether an operation's own address is on a host that the configuration names.
func (c *Callback) Allows(address string) bool {
	parsed, ok := destination.WebAddress(address)
	return c != nil && ok && slices.Contains(c.hosts, strings.ToLower(parsed.Host))
}

// Hosts returns, sorted, every host that a callback may go to.
func (c *Callback) Hosts() []string {
	if c == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(c.hosts)))
}

func readCallback(settings setting.Value) *Callback {
	if !settings.IsSet() {
		return nil
	}
	callback := &Callback{URL: readAddress(settings.Get("url")), Signer: readSigner(settings.Get("secret"))}
	if parsed, ok := destination.WebAddress(callback.URL); ok {
		callback.hosts = append(callback.hosts, strings.ToLower(parsed.Host))
	}
	for _, item := range settings.Get("hosts").Items() {
		host := strings.ToLower(item.Text(""))
		if parsed, ok := destination.WebAddress("https://" + host); !ok || parsed.Host != host {
			item.Fail("must be a host name, with its port if addresses name one")
		}
		callback.hosts = append(callback.hosts, host)
	}
	if callback.URL == "" && len(callback.hosts) == 0 {
		settings.Fail("needs a url, or hosts on which operations may bring their own")
	}
	return callback
}

func readAddress(value setting.Value) string {
	address := value.Text("")
	if _, ok := destination.WebAddress(address); value.IsSet() && !ok {
		value.Fail("must be an http or https address")
	}
	return address
}

func readSigner(value setting.Value) *standardwebhooks.Webhook {
	secret := value.Required().Text("")
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil && secret != "" {
		value.Fail("must be base64, with or without whsec_ before it; openssl rand -base64 32 makes one")
	}
	return signer
}
