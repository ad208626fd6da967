package inbox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// unconfiguredClaimTime is how long a claim lasts where no contract names a timeout.
const unconfiguredClaimTime = 30 * time.Second

// Claim is the right to make one call, which has been committed as an attempt.
type Claim struct {
	Case *Case
	// AttemptID is what the report that ends the claim calls its attempt.
	AttemptID      string
	IdempotencyKey string
	Deadline       time.Time
}

// claimant is one request for a claim, with the rules' latest answer to it.
type claimant struct {
	*arrival
	permission rules.Permission
	granted    Claim
}

// Claim takes in an operation and lets the workflow make its call, if a send could go out.
// Otherwise the operation is kept, and the error is a *RefusedError.
func (i *Inbox) Claim(ctx context.Context, token models.Token, submission Submission) (Claim, error) {
	arrived, err := i.arrive(token, submission, models.OriginClaim)
	if err != nil {
		return Claim{}, err
	}
	if meant, mistyped := i.nameMeantBy(submission.Destination); mistyped {
		return Claim{}, invalid("destination", "is not configured, and too like “"+meant+"” to be claimed without that one's checks; correct it, or declare it")
	}
	asking := &claimant{arrival: arrived}
	arrived.whenNew = func(c *change) error {
		if err := c.recordFirstLook(arrived); err != nil {
			return err
		}
		return c.tryClaim(asking, rules.AtIntake)
	}
	arrived.whenKnown = func(c *change, conflict Conflict) error {
		arrived.found = nil
		switch {
		case conflict != "":
			return nil
		case c.Contract.Lookup.Available:
			return c.tryClaim(asking, rules.Browsing)
		}
		return c.tryClaim(asking, rules.JustChecked)
	}
	result, err := i.afterFirstLook(ctx, arrived, i.keep)
	if err == nil && arrived.found == nil && result.checkMayLift(asking.permission.Obstacle) {
		result, err = i.claimAfterCheck(ctx, result, asking)
	}
	switch {
	case err != nil:
		return Claim{}, err
	case asking.permission.Mode != rules.Allowed:
		return Claim{}, &RefusedError{Case: result, Permission: asking.permission}
	}
	asking.granted.Case = result
	return asking.granted, nil
}

// nameMeantBy finds the configured name of which an unknown one may be a slip: in letter case, or in up to two letters of six.
func (i *Inbox) nameMeantBy(name string) (meant string, mistyped bool) {
	_, configured := i.config.Destinations[name]
	if _, former := i.formerNames()[name]; configured || former || i.standsAsideFor(name) {
		return "", false
	}
	for _, known := range slices.Sorted(maps.Keys(i.config.Destinations)) {
		if levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(known)) <= min(len(known)/3, 2) {
			return known, true
		}
	}
	return "", false
}

// checkMayLift reports whether a read of the provider could end what blocks a claim.
func (c *Case) checkMayLift(obstacle rules.Obstacle) bool {
	check, checked := c.LastCheck()
	unknownPayment := obstacle == rules.NeedsRepair && checked && check.Fact.Check.UnknownPayment
	return c.Contract.Lookup.Available &&
		(unknownPayment || slices.Contains([]rules.Obstacle{rules.NotChecked, rules.Unsettled, rules.HasLookalike, rules.HasRelative}, obstacle))
}

func (i *Inbox) claimAfterCheck(ctx context.Context, seen *Case, asking *claimant) (*Case, error) {
	return i.visiting(ctx, seen, asking.by, seen.checkRequests(), func(ctx context.Context) (*Case, error) {
		found, err := i.lookUp(ctx, seen)
		if err != nil {
			return nil, err
		}
		return i.edit(ctx, seen.ID, asking.by.with(found), func(c *change) error {
			c.arrived = &asking.Submission
			if c.outdatesCheckOf(seen) {
				return c.tryClaim(asking, rules.Browsing)
			}
			if err := c.recordLookup(found); err != nil {
				return err
			}
			return c.tryClaim(asking, rules.JustChecked)
		})
	})
}

// tryClaim is to a claim what tryAttempt is to a send.
func (c *change) tryClaim(asking *claimant, occasion rules.Occasion) error {
	if c.Flow.aside != "" || c.awaitsReading() {
		asking.permission = c.Verdict.Claim
		return nil
	}
	revision := c.Revision()
	// A repeat of an earlier revision is a replay to send and report, but this caller would send it.
	if asking.digest != revision.Digest {
		return &ConflictError{Case: c.Case, Field: otherPayload}
	}
	description, err := c.destination.Describe(c.callersRequest(asking.Payload))
	if err != nil {
		return err
	}
	if err := c.prepareForCall(); err != nil {
		return err
	}
	c.surroundings.ClaimWire = wireOf(asking.Payload, description)
	if asking.permission = c.evaluate(c.by.Actor, occasion, c.now).Claim; asking.permission.Mode != rules.Allowed {
		return nil
	}
	asking.granted = Claim{
		AttemptID: uuid.NewString(), IdempotencyKey: revision.IdempotencyKey,
		Deadline: c.now.Add(cmp.Or(c.Contract.Timeout, unconfiguredClaimTime)),
	}
	attempt := c.attemptTemplate(rules.ByClaim)
	attempt.ReportedAs = new(claimIdentity(asking.granted.AttemptID))
	attempt.IdempotencyKey, attempt.Wire, attempt.Reference = revision.IdempotencyKey, c.surroundings.ClaimWire, description.Reference
	attempt.StartedAt, attempt.Deadline, attempt.EndedAt = &c.now, asking.granted.Deadline, nil
	c.record(models.Event{Kind: models.EventAttempt, Text: "The workflow may call " + c.Contract.Provider + " itself. " + c.Because(asking.permission.Reason)})
	c.AddAttempt(attempt)
	return nil
}
