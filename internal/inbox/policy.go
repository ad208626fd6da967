package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/config/policy"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	applyPoliciesInterval = time.Minute
	// clockSkew is how far a caller's clock may run ahead before its time counts as a mistake.
	clockSkew = 5 * time.Minute
)

// Ruling is one word on eligibility, with the policy that it rests on.
type Ruling struct {
	policy.Answer
	By      models.Decider
	Version string
	// Expression is empty unless a policy of the inbox was asked.
	Expression string
}

// FirstRuling is what was decided at intake.
func (c *Case) FirstRuling() Ruling {
	return Ruling{policy.Answer{Eligible: c.Eligible, Problem: c.PolicyProblem}, c.DecidedBy, c.PolicyVersion, c.PolicyExpression}
}

// Declines reports whether the request was found not to be eligible.
func (r Ruling) Declines() bool { return r.Eligible != nil && !*r.Eligible }

// PolicyHolds reports whether a send needs an approver on account of the policy.
func (c *Case) PolicyHolds() bool { return c.Verdict.Waivers.Policy != "" }

// knowsWhenAsked is false for a report without a time, which can come long after its request.
// Work that is handed over to be sent is asked for now, unless it says otherwise.
func knowsWhenAsked(request Request, origin models.Origin) bool {
	return !request.ReceivedAt.IsZero() || origin == models.OriginSend
}

// decide settles a draft's eligibility, once.
func (c *Case) decide(word Decision) {
	c.facts = word.Facts
	if c.policy == nil || word.declines() {
		if c.Eligible, c.PolicyVersion = word.Eligible, word.PolicyVersion; word.Eligible != nil {
			c.DecidedBy = models.DecidedByCaller
		}
		return
	}
	answer := c.ask()
	c.DecidedBy, c.Eligible, c.PolicyProblem = models.DecidedByPolicy, answer.Eligible, answer.Problem
	c.PolicyVersion, c.PolicyExpression = c.policy.Version, c.policy.Expression
}

func (c *Case) ask() policy.Answer {
	if !c.ReceivedKnown {
		return c.policy.Decide(time.Time{}, c.facts)
	}
	return c.policy.Decide(c.ReceivedAt, c.facts)
}

// recordRuling puts a new operation's decision in its history.
func (c *change) recordRuling(word Decision) {
	decline, name := rules.Decision{Kind: rules.DecidedDecline}, "Policy "+c.PolicyVersion
	var aside string
	if word.Eligible != nil {
		aside = " The workflow itself had found it eligible."
	}
	switch {
	case word.declines():
		c.record(decision(decline, "Declined: the workflow found the request not eligible.", ""))
	case c.DecidedBy != models.DecidedByPolicy:
	case c.Eligible == nil:
		c.observe(models.Event{Kind: models.EventDecision, Text: name + " could not decide: " + c.PolicyProblem + "." + aside})
	case *c.Eligible:
		c.observe(models.Event{Kind: models.EventDecision, Text: name + " found the request eligible."})
	default:
		c.observe(decision(decline, "Declined: policy "+c.PolicyVersion+" found the request not eligible."+aside, ""))
	}
}

// surveyPolicy runs a changed policy on the saved facts and the saved time. The first decision is never rewritten.
func (c *Case) surveyPolicy(tx *gorm.DB) error {
	first, firstEdition := c.FirstRuling(), policy.Edition(c.PolicyVersion, c.PolicyExpression)
	changed := c.ParentID == nil && c.policy != nil && c.policy.Edition() != firstEdition
	// Neither a new policy nor the lack of one answers a question that was put to an approver.
	if first.Problem != "" && (c.policy != nil && !changed || !c.policyOverridden()) {
		c.surroundings.PolicyDoubt = &rules.PolicyDoubt{Edition: cmp.Or(c.policy.Edition(), firstEdition), Version: first.Version, Problem: first.Problem}
	}
	if !changed {
		return nil
	}
	if c.facts == nil && c.FactsID != nil {
		var err error
		if c.facts, err = models.ContentBytes(tx, c.ID, *c.FactsID); err != nil {
			return err
		}
	}
	present := Ruling{c.ask(), models.DecidedByPolicy, c.policy.Version, c.policy.Expression}
	c.PresentRuling = &present
	if !present.Yes() {
		c.surroundings.PolicyDoubt = &rules.PolicyDoubt{Edition: c.policy.Edition(), Version: present.Version, Problem: present.Problem, Changed: true}
	}
	return nil
}

func (c *Case) policyOverridden() bool {
	return slices.ContainsFunc(c.History().Decisions, func(d rules.Decision) bool { return d.Kind == rules.DecidedPolicy })
}

// applyPolicies is for the queue's sake. A send asks the present policy itself, whatever state was saved.
func (i *Inbox) applyPolicies(ctx context.Context, _ jobs.ApplyPolicies) error {
	editions := map[string]string{}
	for name, workflow := range i.config.Workflows {
		editions[name] = workflow.Policy.Edition()
	}
	encoded, err := json.Marshal(editions)
	if err != nil {
		return err
	}
	var failures []error
	for after := uuid.Nil; ; {
		ids, err := models.OpenUnderOtherPolicy(i.db.WithContext(ctx), string(encoded), after, sweepSize)
		if err != nil || len(ids) == 0 {
			return errors.Join(append(failures, err)...)
		}
		for _, after = range ids {
			if _, err := i.refresh(ctx, after, agent{}); err != nil {
				failures = append(failures, err)
			}
		}
	}
}
