package inbox

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// ConnectionTesters may test a connection: those who can check a provider, and those who configure it.
var ConnectionTesters = []rules.Role{rules.Support, rules.Approver, rules.Admin}

var connectionResults = map[destination.Reach]models.ConnectionResult{
	destination.ReachFailed: models.ConnectionFailed, destination.ReachHost: models.ConnectionReached, destination.ReachRead: models.ConnectionRead,
}

// Profile is a configured destination's contract, and what is known of its health without calling it.
type Profile struct {
	flow.Status
	Contract rules.Contract
	Amounts  destination.Amounts
	// Host leaves out the rest of the address, which may be a secret.
	Host    string
	Open    int64
	Outages []models.Outage
	// Test is nil unless one was made under the present terms.
	Test *models.ConnectionTest
	// Watch is zero until its finished effects have been watched.
	Watch models.WatchRound
	// LastEvent is zero until its provider has been heard from.
	LastEvent time.Time
}

// Profiles returns every configured destination, by name.
func (i *Inbox) Profiles(ctx context.Context) ([]Profile, error) {
	db := i.db.WithContext(ctx)
	statuses, statusesErr := i.Statuses(ctx)
	counts, countsErr := models.CountOpen(db)
	outages, outagesErr := models.LatestOpenOutages(db)
	tests, testsErr := models.ConnectionTests(db)
	rounds, roundsErr := models.WatchRounds(db)
	heard, heardErr := models.All[lastEvent](db)
	if err := errors.Join(statusesErr, countsErr, outagesErr, testsErr, roundsErr, heardErr); err != nil {
		return nil, err
	}
	var profiles []Profile
	for _, status := range statuses {
		configured, ok := i.config.Destinations[status.Name]
		if !ok || status.Scope != models.ScopeDestination {
			continue
		}
		profile := Profile{Status: status, Contract: configured.Contract(), Amounts: configured.Amounts()}
		if address, err := url.Parse(configured.Route("").Address); err == nil {
			profile.Host = address.Host
		}
		for _, group := range counts {
			if group.Destination == status.Name {
				profile.Open += group.Count
			}
		}
		profile.Outages = slices.DeleteFunc(slices.Clone(outages), func(outage models.Outage) bool { return outage.Destination != status.Name })
		for _, test := range tests {
			if test.Destination == status.Name && test.Terms == configured.Terms().Fingerprint() {
				profile.Test = &test
			}
		}
		for _, round := range rounds {
			if round.Destination == status.Name {
				profile.Watch = round
			}
		}
		for _, last := range heard {
			if last.Destination == status.Name {
				profile.LastEvent = last.At
			}
		}
		profiles = append(profiles, profile)
	}
	return profiles, nil
}

// TestConnection reads from a destination within its limits, or returns a *NoRoomError. It makes no effect,
// so a pause does not stop it. It fails only if the inbox does: what went wrong on the wire is the result.
func (i *Inbox) TestConnection(ctx context.Context, actor rules.Actor, name string) (models.ConnectionTest, error) {
	if !actor.HasAny(ConnectionTesters...) {
		return models.ConnectionTest{}, flow.ErrWrongRole
	}
	configured, ok := i.config.Destinations[name]
	if !ok {
		return models.ConnectionTest{}, models.ErrNotFound
	}
	// A closed tab must neither look like a failure nor keep a call out of the log.
	ctx = context.WithoutCancel(ctx)
	var found destination.Connection
	if err := i.consult(ctx, name, "", person(actor), func(ctx context.Context) { found = configured.TestConnection(ctx) }); err != nil {
		return models.ConnectionTest{}, err
	}
	test := models.ConnectionTest{
		Destination: name, Terms: configured.Terms().Fingerprint(), At: i.Now(), Actor: actor.Name,
		Result: connectionResults[found.Reach], Saw: found.Saw,
	}
	return test, i.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		event := models.AuditEvent{At: test.At, Action: models.AuditConnectionTested, Subject: name, Detail: test.Saw}
		if err := tx.Save(&test).Error; err != nil {
			return err
		}
		return models.Audit(tx, actor, event)
	})
}

// AmountField is the dotted path at which a destination's payloads hold their amount, if they do.
func (i *Inbox) AmountField(name string) string {
	if configured, ok := i.config.Destinations[name]; ok {
		return configured.Layout().Amount
	}
	return ""
}
