package flow

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// removalGrace lets the last replica that has a destination restart beside one that lacks it.
// Publishing the lack hands the destination's work to people, which publishing it again does not undo.
const removalGrace = 2 * time.Minute

func (f *Control) fingerprints() map[string]string {
	fingerprints := map[string]string{}
	for name, configured := range f.config.Destinations {
		fingerprints[name] = configured.Terms().Fingerprint()
	}
	return fingerprints
}

// ServeContracts publishes these settings, whatever other replicas hold. Each change is audited, and has the rules
// asked again for the destination's open operations. Those who publish together take turns, so only the first finds one.
func (f *Control) ServeContracts(ctx context.Context) error {
	return f.changeFlow(ctx, func(tx *gorm.DB) error {
		current, err := models.CurrentSettings(tx)
		if err == nil {
			err = f.publish(tx, standing{settings: f.fingerprints(), current: current}.differing())
		}
		if err == nil {
			current, err = models.CurrentSettings(tx)
			f.LearnFormerNames(current)
		}
		return err
	})
}

// publishAtStart waits to see whether a holder of other settings beats again: one that was killed does not say so.
func (f *Control) publishAtStart(ctx context.Context) error {
	start := f.replica.standing().lastBeat
	for {
		holders, err := f.publishUnheld(ctx, func(holder models.Replica, own standing, _ string) bool { return isLive(holder, own.lastBeat) })
		if err != nil || !slices.ContainsFunc(holders, func(holder models.Replica) bool { return holder.SeenAt.Before(start) }) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(BeatInterval / 4):
		}
		if err := f.beat(ctx, f.replica.standing().begun); err != nil {
			return err
		}
	}
}

// followSettings learns the current settings, and publishes its own where nobody holds those.
func (f *Control) followSettings(ctx context.Context) error {
	_, err := f.publishUnheld(ctx, func(holder models.Replica, own standing, name string) bool {
		if own.settings[name] == "" {
			return own.lastBeat.Sub(rules.Latest(holder.SeenAt, own.steadySince)) < removalGrace
		}
		// After the database was away, nobody has been seen for a while.
		holder.SeenAt = rules.Latest(holder.SeenAt, own.steadySince)
		return isLive(holder, own.lastBeat)
	})
	return err
}

func isLive(replica models.Replica, now time.Time) bool {
	return !replica.Stopped && now.Sub(replica.SeenAt) < liveFor
}

// publishUnheld returns the replicas that kept it from publishing. A destination that the
// current settings lack is published at once, since that takes nothing from anybody.
func (f *Control) publishUnheld(ctx context.Context, counts func(holder models.Replica, own standing, name string) bool) (holders []models.Replica, err error) {
	var unheld []string
	survey := func(db *gorm.DB) error {
		current, err := models.CurrentSettings(db)
		if err != nil {
			return err
		}
		f.LearnFormerNames(current)
		own := f.replica.update(func(s *standing) { s.current = current })
		if holders, unheld = nil, nil; len(own.differing()) == 0 {
			return nil
		}
		replicas, err := models.Replicas(db)
		for _, name := range own.differing() {
			holding := slices.DeleteFunc(slices.Clone(replicas), func(other models.Replica) bool {
				served := current[name]
				return !served.Served() || other.Settings[name] != served.Fingerprint || !counts(other, own, name)
			})
			if holders = append(holders, holding...); len(holding) == 0 {
				unheld = append(unheld, name)
			}
		}
		return err
	}
	db := f.db.WithContext(ctx)
	if err := survey(db); err != nil || len(unheld) == 0 {
		return holders, err
	}
	err = f.changeFlow(ctx, func(tx *gorm.DB) error {
		if err := survey(tx); err != nil {
			return err
		}
		return f.publish(tx, unheld)
	})
	if err != nil {
		return nil, err
	}
	err = survey(db)
	return holders, err
}

// publish needs the flow's lock, so that no attempt is committed under settings that it has replaced.
func (f *Control) publish(tx *gorm.DB, names []string) error {
	for _, name := range names {
		earlier, err := models.ServedContractOf(tx, name)
		if err != nil {
			return err
		}
		var terms destination.Terms
		served := models.ServedContract{Destination: name}
		if configured, ok := f.config.Destinations[name]; ok {
			terms = configured.Terms()
			served.Terms, served.Fingerprint, served.Provider = terms, terms.Fingerprint(), destination.Fingerprint(f.ProviderOf(name))
			served.Route = configured.Route("")
		}
		wasSuperseded, err := models.Supersede(tx, earlier, served)
		if err != nil {
			return err
		}
		if wasSuperseded {
			notice := models.Notice{At: f.Now(), Kind: models.NoticeSettingsReverted, Target: models.Target{Scope: models.ScopeDestination, Name: name}}
			if err := tx.Create(&notice).Error; err != nil {
				return err
			}
		}
		if err := f.noteContract(tx, name, earlier.Terms, terms); err != nil {
			return err
		}
	}
	return nil
}

func (f *Control) noteContract(tx *gorm.DB, name string, earlier, terms destination.Terms) error {
	if err := f.startWaking(tx, models.Target{Scope: models.ScopeDestination, Name: name}); err != nil || maps.Equal(earlier, terms) {
		return err
	}
	event := models.AuditEvent{At: f.Now(), Actor: "the configuration", Action: models.AuditContractRemoved, Subject: name}
	if terms != nil {
		event.Action, event.Detail = models.AuditContractChanged, strings.Join(terms.ChangesFrom(earlier), "\n")
	}
	if earlier == nil {
		event.Action = models.AuditContractAdded
	}
	return models.Audit(tx, rules.Actor{}, event)
}
