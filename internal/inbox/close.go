package inbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Exclude sets an operation aside, or asks an approver to where its outcome is not settled.
// An empty category is rules.Other.
func (i *Inbox) Exclude(ctx context.Context, command Command, category rules.Category, reason string) (*Case, error) {
	return i.actOrStop(ctx, command, rules.ActionExclude, reason, func(c *change, permission rules.Permission) error {
		category = cmp.Or(category, rules.Other)
		if !slices.Contains(rules.Categories(), category) {
			return invalid("category", "must be one of those listed")
		}
		return c.excludeOrAsk(permission, category, reason)
	})
}

func (c *change) excludeOrAsk(permission rules.Permission, category rules.Category, reason string) error {
	ask := rules.Ask{Kind: rules.ActionExclude, Category: category}
	if permission.Mode == rules.Proposes {
		return c.propose(ask, reason, nil)
	}
	if err := CheckWords("reason", reason); err != nil {
		return err
	}
	return c.exclude(ask, reason)
}

func (c *change) exclude(ask rules.Ask, reason string) error {
	excluded := rules.Decision{Kind: rules.DecidedExclude, Category: ask.Category, DuplicateOf: ask.DuplicateOf.ID, IDs: rules.StandingIDs(c.Verdict.Effects)}
	if excluded.DuplicateOf == "" {
		c.record(decision(excluded, "Excluded: "+strings.ReplaceAll(string(ask.Category), "_", " ")+".", strings.TrimSpace(reason)))
		return nil
	}
	c.record(decision(excluded, "Excluded as a duplicate of "+ask.DuplicateOf.Key+".", ""))
	original, err := uuid.Parse(excluded.DuplicateOf)
	if err != nil {
		return err
	}
	c.DuplicateOf = &original
	return c.survey(c.tx, c.now)
}

// Reopen puts a closed operation back in the queue, or asks an approver to if it was declined.
func (i *Inbox) Reopen(ctx context.Context, command Command, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionReopen, func(c *change, permission rules.Permission) error {
		if permission.Mode == rules.Proposes {
			return c.propose(rules.Ask{Kind: rules.ActionReopen}, reason, nil)
		}
		c.PersonOnly = true
		c.record(decision(rules.Decision{Kind: rules.DecidedReopen}, "Reopened it.", strings.TrimSpace(reason)))
		return CheckWords("reason", reason)
	})
}

// Resolve closes a reopened operation whose result was right after all.
func (i *Inbox) Resolve(ctx context.Context, command Command, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionResolve, func(c *change, _ rules.Permission) error {
		c.record(decision(rules.Decision{Kind: rules.DecidedResolve}, "Closed it: the result stands.", strings.TrimSpace(reason)))
		return CheckWords("reason", reason)
	})
}

// Complete closes a manual task with the evidence that it was done.
func (i *Inbox) Complete(ctx context.Context, command Command, evidence string) (*Case, error) {
	done, err := i.act(ctx, command, rules.ActionComplete, func(c *change, _ rules.Permission) error {
		c.record(c.sighting(rules.FromFinding, rules.Effect{Status: rules.EffectApplied}, "Did the task.", evidence))
		return CheckWords("reason", evidence)
	})
	if err != nil || done.Follows == nil {
		return done, err
	}
	// A task can be done days after its approval, and what it takes back may have failed since.
	if err := i.checkBeforeUndo(ctx, done.Follows.Original, done.Follows.Proposal.Ask, person(command.Actor)); err != nil && !isRefused(err) {
		return nil, err
	}
	_, err = i.refresh(ctx, done.Follows.Original.ID, agent{})
	return done, err
}

func (c *change) sighting(source rules.Source, effect rules.Effect, text, words string) models.Event {
	return models.Event{
		Kind: models.EventSighting, Text: text, Words: strings.TrimSpace(words),
		Fact: &models.Fact{Sighting: &rules.Sighting{Source: source, At: c.now, Effect: effect}},
	}
}
