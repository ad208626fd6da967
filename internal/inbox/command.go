package inbox

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const mostMeanwhile = 10

// Command says who acts on which operation, and what they saw.
type Command struct {
	Operation uuid.UUID
	Actor     rules.Actor
	// Seen is the Case.Version that the person's page carried.
	Seen string
}

// act runs a person's action under the operation's lock, once the rules have allowed it.
func (i *Inbox) act(ctx context.Context, command Command, action rules.Action, do func(*change, rules.Permission) error) (*Case, error) {
	return i.edit(ctx, command.Operation, person(command.Actor), func(c *change) error {
		permission := c.Verdict.Actions[action]
		if err := c.permit(action, permission, command.Seen); err != nil {
			return err
		}
		return do(c, permission)
	})
}

// actOrStop is for an action that speaks against the send as it stands.
func (i *Inbox) actOrStop(ctx context.Context, command Command, action rules.Action, reason string, do func(*change, rules.Permission) error) (*Case, error) {
	result, err := i.act(ctx, command, action, do)
	refused, isRefusal := errors.AsType[*RefusedError](err)
	if isStale(err) || isRefusal && refused.Permission.Obstacle == rules.AttemptOut {
		return nil, cmp.Or(i.StopInstead(ctx, command, reason), err)
	}
	return result, err
}

// StopInstead keeps the inbox from sending what a person wanted otherwise, while they look at what overtook them.
func (i *Inbox) StopInstead(ctx context.Context, command Command, reason string) error {
	if CheckWords("reason", reason) != nil {
		reason = ""
	}
	_, err := i.edit(ctx, command.Operation, person(command.Actor), func(c *change) error {
		theirs := c.by.HasAny(rules.ActionExclude.Roles()...) && (c.OwnerID == nil || *c.OwnerID == c.by.ID)
		if theirs && !c.Verdict.State.Closed() && !c.Verdict.Stopped && len(rules.StandingIDs(c.Verdict.Effects)) == 0 {
			c.record(decision(rules.Decision{Kind: rules.DecidedStop}, "Tried to settle it another way just as it changed. That was not done, but only a person sends it now.", strings.TrimSpace(reason)))
		}
		return nil
	})
	return err
}

// permit refuses by role, then for staleness, then on the merits. Otherwise it takes an unowned operation if the action needs an owner.
func (c *change) permit(action rules.Action, permission rules.Permission, seen string) error {
	seenSeq, seenVersion, _ := strings.Cut(seen, "-")
	neverStale := action == rules.ActionNote || action == rules.ActionReveal
	refusedAnyway := permission.Obstacle == rules.WrongRole || seen == "" && !permission.Possible()
	if seenVersion != c.versionFound && !neverStale && !refusedAnyway {
		since, _ := strconv.Atoi(seenSeq)
		return c.stale(rules.Seq(since), permission)
	}
	if !permission.Possible() {
		return &RefusedError{Case: c.Case, Permission: permission}
	}
	if c.OwnerID == nil && (action.OwnerOnly() || action == rules.ActionReopen) {
		c.assign(c.by.Actor, "Took it.")
	}
	return nil
}

func (c *change) stale(since rules.Seq, permission rules.Permission) error {
	events, err := models.EventsBefore(c.tx, c.ID, c.Seq+1, min(mostMeanwhile, max(int(c.Seq-since), 1)))
	if err != nil {
		return err
	}
	return &StaleError{Case: c.Case, Seen: since, Meanwhile: events, Permission: permission}
}
