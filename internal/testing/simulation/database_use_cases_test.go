package simulation

import (
	"github.com/google/uuid"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/config/policy"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (d *database) submission(op *operation, payload order) (models.Token, inbox.Submission) {
	submission := inbox.Submission{
		Key: op.key, Destination: d.destination(op.destination), Payload: encode(payload),
		Workflow: inbox.Workflow{Name: workflowName, ExecutionID: op.execution, Step: op.step}, Request: inbox.Request{ID: op.request, ReceivedAt: op.askedAt},
		Separate: op.separate, ByAgent: op.byAgent, ByPerson: op.byPerson,
		Decision: inbox.Decision{Eligible: new(!op.ineligible)},
	}
	if payload.Currency == "" {
		submission.Currency = "EUR"
	}
	if op.after != nil {
		submission.After = []string{op.after.key}
	}
	return models.Token{Name: "workflow", ReportOnly: op.reportOnly}, submission
}

func (d *database) send(op *operation, payload order, later bool) bool {
	token, submission := d.submission(op, payload)
	return wentThrough(d.inbox.Send(d.ctx, token, submission, later))
}

func (d *database) claim(op *operation) (claim, bool) {
	token, submission := d.submission(op, op.order)
	granted, err := d.inbox.Claim(d.ctx, token, submission)
	return claim{granted.AttemptID, granted.IdempotencyKey, granted.Deadline}, wentThrough(granted, err)
}

func (d *database) report(op *operation, r report) {
	token, submission := d.submission(op, op.order)
	told := inbox.Report{Submission: submission, Complete: r.complete}
	for _, call := range r.calls {
		told.Attempts = append(told.Attempts, inbox.ReportedAttempt{
			ID: call.id, StartedAt: call.startedAt, IdempotencyKey: call.key, Status: call.reply.Status, Body: encode(call.reply),
		})
	}
	_, _, err := d.inbox.Report(d.ctx, token, told)
	must(err)
}

func (d *database) receive(e event) {
	_, err := d.inbox.ReceiveEvent(d.ctx, d.destination(e.Destination), nil, encode(e))
	must(err)
}

func (d *database) press(op *operation, p press) bool {
	const reason = "The customer asked"
	id, _ := d.id(op.key)
	i, ctx, command := d.inbox, d.ctx, inbox.Command{Operation: id, Actor: p.by, Seen: p.seen}
	switch p.action {
	case rules.ActionTake:
		return wentThrough(i.Take(ctx, command))
	case rules.ActionHandOver:
		return wentThrough(i.HandOver(ctx, command, colleague.ID, ""))
	case rules.ActionNote:
		return wentThrough(i.Note(ctx, command, reason))
	case rules.ActionCheck:
		return wentThrough(i.Check(ctx, command))
	case rules.ActionRetry:
		return wentThrough(i.Retry(ctx, command, ""))
	case rules.ActionFinding:
		return wentThrough(i.RecordFinding(ctx, command, p.finding, reason, p.send))
	case rules.ActionFreshKey:
		return wentThrough(i.AskFreshKey(ctx, command, reason))
	case rules.ActionRepair:
		return wentThrough(i.Repair(ctx, command, string(encode(p.payload)), p.currency, reason, p.send))
	case rules.ActionDescribe:
		return wentThrough(i.Describe(ctx, command, inbox.Description{Destination: d.destination(op.destination), Edited: string(encode(p.payload))}, reason))
	case rules.ActionLink:
		return wentThrough(i.Link(ctx, command, p.effectID))
	case rules.ActionUnrelated:
		return wentThrough(i.CallUnrelated(ctx, command, reason, p.send))
	case rules.ActionComplete:
		return wentThrough(i.Complete(ctx, command, reason))
	case rules.ActionCompensate:
		return wentThrough(i.Compensate(ctx, command, p.compensation, p.effectID, reason))
	case rules.ActionApologise:
		return wentThrough(i.Apologise(ctx, command, reason))
	case rules.ActionAccept:
		return wentThrough(i.Accept(ctx, command, reason))
	case rules.ActionResolve:
		return wentThrough(i.Resolve(ctx, command, reason))
	case rules.ActionExclude:
		return wentThrough(i.Exclude(ctx, command, p.category, reason))
	case rules.ActionFlag:
		return wentThrough(i.Flag(ctx, command, reason))
	case rules.ActionReopen:
		return wentThrough(i.Reopen(ctx, command, reason))
	default:
		panic("no use case for " + p.action)
	}
}

func (d *database) decide(_ *operation, proposal string, by rules.Actor, answer decision) bool {
	switch id := uuid.MustParse(proposal); answer {
	case approve:
		return wentThrough(d.inbox.Approve(d.ctx, id, by))
	case reject:
		return wentThrough(d.inbox.Reject(d.ctx, id, by, "Not like this"))
	default:
		return wentThrough(d.inbox.Withdraw(d.ctx, id, by))
	}
}

func (d *database) lookAgain(op *operation) bool {
	id, _ := d.id(op.key)
	look, err := d.inbox.LookAgain(d.ctx, id)
	must(err)
	return look.Failure == ""
}

func (d *database) pause(paused bool) {
	change := d.inbox.Resume
	if paused {
		change = d.inbox.Pause
	}
	for name := range d.config.Destinations {
		must(change(d.ctx, manager, models.Target{Scope: models.ScopeDestination, Name: name}, "An outage"))
	}
}

func (d *database) reconfigure() {
	if d.w.policyRefuses {
		refusing, err := policy.Compile("2", "false")
		must(err)
		d.config.Workflows = map[string]config.Workflow{workflowName: {Policy: refusing, ResolveWithin: day}}
	}
	must(d.inbox.ServeContracts(d.ctx))
}
