package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const connectTimeout = 10 * time.Second

// variables are those of the settings that a parsed address no longer shows.
var variables = map[string]string{
	"sslmode": "PGSSLMODE", "sslrootcert": "PGSSLROOTCERT", "sslcert": "PGSSLCERT", "sslkey": "PGSSLKEY",
	"sslsni": "PGSSLSNI", "sslnegotiation": "PGSSLNEGOTIATION", "channel_binding": "PGCHANNELBINDING",
	"target_session_attrs": "PGTARGETSESSIONATTRS", "options": "PGOPTIONS",
}

var (
	keywordSetting = regexp.MustCompile(`(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(\S*))`)
	unescape       = strings.NewReplacer(`\\`, `\`, `\'`, `'`)
)

// clientEnvironment carries the whole address, because any user can read a command line.
// Of our own environment, which holds providers' keys, it passes on only what libpq reads.
func clientEnvironment(config *pgx.ConnConfig) []string {
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !strings.HasPrefix(name, "PG") && !slices.Contains([]string{"PATH", "HOME", "LD_LIBRARY_PATH", "SYSTEMROOT"}, name)
	})
	hosts, ports := []string{config.Host}, []string{fmt.Sprint(config.Port)}
	for _, other := range config.Fallbacks {
		if other.Host != config.Host || other.Port != config.Port {
			hosts, ports = append(hosts, other.Host), append(ports, fmt.Sprint(other.Port))
		}
	}
	for name, value := range settingsOf(config.ConnString()) {
		if variable, ok := variables[name]; ok {
			environment = append(environment, variable+"="+value[0])
		}
	}
	return append(environment, "PGHOST="+strings.Join(hosts, ","), "PGPORT="+strings.Join(ports, ","),
		"PGUSER="+config.User, "PGPASSWORD="+config.Password, "PGDATABASE="+cmp.Or(config.Database, config.User),
		fmt.Sprintf("PGCONNECT_TIMEOUT=%.0f", config.ConnectTimeout.Seconds()))
}

func settingsOf(address string) url.Values {
	if strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://") {
		_, query, _ := strings.Cut(address, "?")
		settings, _ := url.ParseQuery(query) // pgx has accepted it, and skips the same malformed pairs.
		return settings
	}
	settings := url.Values{}
	for _, match := range keywordSetting.FindAllStringSubmatch(address, -1) {
		settings.Set(match[1], unescape.Replace(match[2]+match[3]))
	}
	return settings
}

func connect(ctx context.Context, address string) (*pgx.Conn, error) {
	config, err := pgxpool.ParseConfig(address)
	// The parser's reason, or a host that an unescaped "@" has spoiled, can quote part of the password.
	if err != nil || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		return nil, errors.New("the database URL is not valid: write it as postgres://user:password@host:5432/database, " +
			"and percent-encode special characters in the password")
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	return conn, nil
}
