package destination

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"recovery-inbox/internal/config/setting"
	"recovery-inbox/internal/rules"
)

// plainSettings lists the shared settings that can hold no secret, so that one which is added later is hidden until it is listed.
var plainSettings = regexp.MustCompile(`^(kind|title|noun|sensitive|idempotency|lookup|lookup\.before_first_send|twins|watch|(approval_above|limits|watch)\..+|` +
	`compensations\.[^.]+(\.(title|undoes|manual|approvals|approvers|destination))?)$`)

// Terms is all that a destination is configured with, by the setting's path. It is safe to store and to
// show: a value that could hold a secret is replaced by its fingerprint.
type Terms map[string]string

// Terms implements Configured.
func (b Base) Terms() Terms { return maps.Clone(b.terms) }

func readTerms(settings setting.Value, kind Kind, contract rules.Contract) Terms {
	terms := Terms{}
	for path, leaf := range settings.Leaves() {
		plain := plainSettings.MatchString(path) || kind.PlainSettings != nil && kind.PlainSettings.MatchString(path)
		if terms[path] = Shorten(leaf.Text); leaf.FromEnvironment || !plain {
			terms[path] = "hidden #" + Fingerprint(path, leaf.Text)
		} else if terms[path] != leaf.Text {
			// A change in the part that was cut off must still show.
			terms[path] += " #" + Fingerprint(path, leaf.Text)
		}
	}
	// These are taken as they apply, so that a new default counts as a change and a new spelling does not.
	maps.Copy(terms, Terms{
		"timeout": contract.Timeout.String(), "settle": contract.Settle.String(), "idempotency.retention": contract.Retention.String(),
		"lookup.reliable": strconv.FormatBool(contract.Lookup.Reliable), "lookup.automatic": strconv.FormatBool(contract.Lookup.Automatic),
		"retry.automatic": strconv.FormatBool(contract.Retry.Automatic), "retry.max_attempts": strconv.Itoa(contract.Retry.MaxAttempts),
		"lookup.before_first_send": strconv.FormatBool(!contract.Lookup.SkipsFirst),
		"retry.window":             contract.Retry.Window.String(), "retry.first_delay": contract.Retry.FirstDelay.String(),
	})
	return terms
}

// Fingerprint tells one set of terms from another.
func (t Terms) Fingerprint() string { return Fingerprint(t.ChangesFrom(nil)...) }

// ChangesFrom says how the terms differ from earlier ones, a setting to a line.
func (t Terms) ChangesFrom(earlier Terms) []string {
	var changes []string
	for path, value := range t {
		if was, wasSet := earlier[path]; !wasSet {
			changes = append(changes, path+": "+value)
		} else if was != value {
			changes = append(changes, fmt.Sprintf("%s: %s (was %s)", path, value, was))
		}
	}
	for path, was := range earlier {
		if _, isSet := t[path]; !isSet {
			changes = append(changes, fmt.Sprintf("%s: not set (was %s)", path, was))
		}
	}
	slices.Sort(changes)
	return changes
}
