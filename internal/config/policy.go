package config

import (
	"recovery-inbox/internal/config/policy"
	"recovery-inbox/internal/config/setting"
)

func readPolicy(settings setting.Value) *policy.Policy {
	if !settings.IsSet() {
		return nil
	}
	version, rule := settings.Get("version").Required().Text(""), settings.Get("eligible_when").Required()
	expression := rule.Text("")
	compiled, err := policy.Compile(version, expression)
	if err != nil && expression != "" {
		rule.Fail("%v", err)
	}
	return compiled
}
