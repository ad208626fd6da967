package apptest

import (
	_ "embed" // For the default configuration.

	"go.yaml.in/yaml/v4"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/trial/sandbox"
)

//go:embed config.yaml
var defaultConfig string

// settings is a YAML mapping.
type settings map[string]any

// Option changes the configuration. Its YAML can use ${SANDBOX_URL} and ${SANDBOX_KEY}.
type Option func(*settings) error

// Config merges YAML into the configuration key by key. A null removes its key.
func Config(text string) Option {
	return func(s *settings) error {
		var overrides map[string]any
		err := yaml.Unmarshal([]byte(text), &overrides)
		merge(*s, overrides)
		return err
	}
}

// OnlyConfig replaces the whole configuration.
func OnlyConfig(text string) Option {
	return func(s *settings) error {
		*s = settings{}
		return Config(text)(s)
	}
}

// Stripe is Config for keys of the destination stripe, as in Stripe("lookup: false, settle: 1m").
func Stripe(keys string) Option { return Config("destinations: {stripe: {" + keys + "}}") }

// Jobs is Config for keys of the destination jobs.
func Jobs(keys string) Option { return Config("destinations: {jobs: {" + keys + "}}") }

func merge(base, overrides map[string]any) {
	for key, value := range overrides {
		inner, overridesMapping := value.(map[string]any)
		present, hasMapping := base[key].(map[string]any)
		switch {
		case value == nil:
			delete(base, key)
		case overridesMapping && hasMapping:
			merge(present, inner)
		default:
			base[key] = value
		}
	}
}

func (s settings) parse(providerURL string) (*config.Config, error) {
	text, err := yaml.Marshal(s)
	if err != nil {
		return nil, err
	}
	environment := map[string]string{"SANDBOX_URL": providerURL, "SANDBOX_KEY": sandbox.APIKey}
	return config.Parse(text, func(name string) (string, bool) {
		value, set := environment[name]
		return value, set
	})
}
