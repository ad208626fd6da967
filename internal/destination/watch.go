package destination

import (
	"time"

	"recovery-inbox/internal/config/setting"
	"recovery-inbox/internal/rules"
)

// UsualWatch is what a kind promises if it is an EffectLister, and the default of each key for any kind.
// Stripe says that a refund can fail for up to 30 days.
var UsualWatch = rules.Watch{Every: 6 * time.Hour, For: 30 * 24 * time.Hour}

func readWatch(settings setting.Value, promised rules.Watch, lookup rules.Lookup) rules.Watch {
	switch {
	case settings.IsOff() || !settings.IsSet() && !lookup.Available:
		return rules.Watch{}
	case !settings.IsSet():
		return promised
	case !lookup.Available:
		settings.Fail("needs a lookup to read the provider with")
	}
	if settings.IsOn() {
		return UsualWatch
	}
	return rules.Watch{
		Every: settings.Get("every").PositiveDuration(UsualWatch.Every),
		For:   settings.Get("for").PositiveDuration(UsualWatch.For),
	}
}
