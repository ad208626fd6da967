package demo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

// A plot takes one operation of the history from its arrival to its end.
type plot func(*past)

// shuffledPlots holds each plot as often as it should come up, so that no ending is left to chance.
func shuffledPlots(dice *rand.Rand) []plot {
	deck := slices.Concat(
		slices.Repeat([]plot{pastWorkedAtOnce}, 8),
		slices.Repeat([]plot{pastFoundByACheck, pastRetried}, 3),
		slices.Repeat([]plot{pastRecoveredByItself, pastApproved}, 2),
		[]plot{
			pastFoundByItself, pastRetryNotNeeded, pastLeftForDays, pastRepaired, pastCancelled,
			pastWithdrawn, pastGivenUp, pastDeclined, pastReopened, pastSignedFinding,
		})
	dice.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

func pastWorkedAtOnce(p *past) {
	p.sends(p.anyRefund())
}

func pastFoundByACheck(p *past) {
	refund := p.sends(p.anyRefund(), sandbox.DropReply())
	p.within(9*time.Hour, func() { refund.by(p.owner).check() })
}

func pastRetried(p *past) {
	refund := p.anyRefund()
	fault := []sandbox.Fault{sandbox.DropRequest(), sandbox.RateLimited(time.Minute)}[p.dice.IntN(2)]
	p.sends(refund, fault)
	p.within(20*time.Hour, func() { refund.by(p.owner).retry() })
}

func pastRetryNotNeeded(p *past) {
	refund := p.sends(p.anyRefund(), sandbox.DropReply())
	p.within(4*time.Hour, func() { refund.by(p.owner).retryInVain() })
}

func pastLeftForDays(p *past) {
	refund := p.sends(p.anyRefund(), sandbox.DropReply())
	p.at -= day
	p.within(4*day, func() { refund.by(p.owner).check() })
}

func pastRecoveredByItself(p *past) {
	p.sends(p.courierJob(p.request, p.customer()), sandbox.Unavailable())
}

func pastFoundByItself(p *past) {
	p.sends(p.anyJob("site-204"), sandbox.DropReply())
}

func pastApproved(p *past) {
	refund := p.owned(p.refund(p.request, "Refund of a yearly plan", p.customer(), int64(72000+1000*p.dice.IntN(90)), sampleCurrencies[p.request%2]))
	p.sends(refund)
	p.within(26*time.Hour, func() { refund.by(approver).approve() })
}

func pastRepaired(p *past) {
	job := p.sends(p.anyJob(""))
	p.within(2*day, func() {
		repaired := fmt.Sprintf(`{"reference": %q, "site_id": "site-310", "summary": %q}`, job.Key, job.Title)
		job.keep(p.app.Inbox.Revise(p.ctx, job.by(p.owner).command(), decide.Edit{Payload: repaired, Send: true}, "The customer has named the site."))
	})
	p.within(8*time.Hour, func() { job.by(approver).approve() })
}

func pastCancelled(p *past) {
	job := p.sends(p.anyJob("site-126"))
	p.within(day, func() { job.by(p.owner).compensate("cancel", "The customer no longer needs the visit.") })
	p.within(6*time.Hour, func() { job.by(approver).approve() })
}

func pastWithdrawn(p *past) {
	job := p.anyJob("")
	category := []rules.Category{rules.Withdrawn, rules.DuplicateRequest, rules.SettledAnotherWay}[p.dice.IntN(3)]
	p.sends(job)
	p.within(3*day, func() { job.by(p.owner).exclude(category, "Agreed with the customer by phone.") })
}

func pastGivenUp(p *past) {
	email := p.sends(p.owned(p.email(p.request, "Delivery reminder", p.customer())), sandbox.BadGateway())
	p.within(3*day, func() {
		if email.by(p.owner).exclude(rules.Other, "The delivery has taken place."); p.owner.role != rules.Approver {
			email.by(approver).approve()
		}
	})
}

func pastDeclined(p *past) {
	refund := p.anyRefund()
	refund.Decision.Eligible, refund.askedAfter = new(false), 40*day
	p.sends(refund)
}

func pastReopened(p *past) {
	refund := p.sends(p.anyRefund(), sandbox.RateLimited(time.Minute))
	p.within(3*time.Hour, func() { refund.by(p.owner).exclude(rules.DuplicateRequest, "It looks like yesterday's request.") })
	p.within(day, func() {
		refund.keep(p.app.Inbox.Reopen(p.ctx, refund.by(p.owner).command(), "It was for another order."))
	})
	p.within(time.Hour, func() { refund.by(p.owner).retry() })
}

func pastSignedFinding(p *past) {
	email := p.sends(p.owned(p.email(p.request, "Invoice copy", p.customer())), sandbox.DropRequest())
	p.at -= 2 * time.Hour
	p.within(day, func() { email.by(p.owner).findNothing("The mailer's log has no message to this address.", "") })
	p.within(10*time.Hour, func() { email.by(approver).approve() })
}
