package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/term"
)

func newLogger(format string) (*slog.Logger, error) {
	switch {
	case format == "text", format == "" && term.IsTerminal(int(os.Stderr.Fd())):
		return slog.New(slog.NewTextHandler(os.Stderr, nil)), nil
	case format == "json", format == "":
		return slog.New(slog.NewJSONHandler(os.Stderr, nil)), nil
	}
	return nil, errors.New("--log-format must be json or text")
}

func trustedProxies(list string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, entry := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		network, err := netip.ParsePrefix(entry)
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxies: %q is not a network such as 10.0.0.0/24 or 127.0.0.1/32", entry)
		}
		if network.Bits() == 0 {
			return nil, fmt.Errorf("--trusted-proxies: %s would let every client choose its own address", entry)
		}
		networks = append(networks, network.Masked())
	}
	return networks, nil
}
