package demo

import (
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/trial/sandbox"
)

// handlingTime is how long a workflow takes from the customer's request to its call.
const handlingTime = 3 * time.Minute

// operation is a story's subject. Its submission can be changed until it is sent or reported.
type operation struct {
	inbox.Submission
	stage    *stage
	provider *sandbox.Provider
	id       uuid.UUID
	// charge is the payment that a refund is for.
	charge sandbox.Charge
	// askedAfter is how long after that payment the customer asked.
	askedAfter time.Duration
}

func (s *stage) operation(workflow string, request int, step, title, customer string) *operation {
	requestID := "request-" + strconv.Itoa(request)
	return &operation{stage: s, provider: s.Provider, Submission: inbox.Submission{
		Key: requestID + ":" + step, Title: title, Customer: company(customer),
		Request:  inbox.Request{ID: requestID, URL: "https://desk.example.com/" + strconv.Itoa(request)},
		Workflow: inbox.Workflow{Name: workflow, Version: "12", ExecutionID: strconv.Itoa(request + 6360), Step: step},
	}}
}

// refund is for a quarter of its payment, so that the provider would allow a second one.
func (s *stage) refund(request int, title, customer string, amount int64, currency string) *operation {
	o := s.operation("support-refunds", request, "refund", title, customer)
	o.charge = sandbox.Charge{ID: fmt.Sprintf("ch_sample%d", request), Amount: 4 * amount, Currency: currency}
	o.Destination, o.Currency = "stripe", currency
	o.askedAfter = 20 * time.Hour
	o.Decision = inbox.Decision{Eligible: new(true), PolicyVersion: "1"}
	o.Payload = fmt.Appendf(nil, `{"charge": %q, "amount": %d, "reason": "requested_by_customer"}`, o.charge.ID, amount)
	return o
}

func (s *stage) job(request int, title, customer, site string) *operation {
	o := s.operation("field-service", request, "create-job", title, customer)
	o.Destination = "jobs"
	o.Payload = fmt.Appendf(nil,
		`{"reference": %q, "site_id": %q, "summary": %q, "contact": {"email": %q, "phone": "+1 202 555 0142"}, "door_code": "4471#"}`,
		o.Key, site, title, "site-office@example.com")
	return o
}

func (s *stage) courierJob(request int, customer string) *operation {
	o := s.operation("deliveries", request, "book-courier", "Collect a return", customer)
	o.Destination = "couriers"
	o.Payload = fmt.Appendf(nil, `{"reference": %q, "site_id": "site-%d"}`, o.Key, request%1000)
	return o
}

func (s *stage) email(request int, title, customer string) *operation {
	o := s.operation("support-refunds", request, "email", title, customer)
	o.Destination = "mailer"
	o.Payload = fmt.Appendf(nil, `{"reference": %q, "to": %q, "subject": %q}`, o.Key, "accounts@example.com", title)
	return o
}

// send has the inbox make the call, which meets the fault if one is given.
func (o *operation) send(fault ...sandbox.Fault) {
	o.arrive()
	o.provider.FailNext(fault...)
	o.keep(o.stage.app.Inbox.Send(o.stage.ctx, o.stage.token, o.Submission, false))
}

// reportTimeout tells the inbox of a call that the workflow made itself.
func (o *operation) reportTimeout() {
	o.arrive()
	result, _, err := o.stage.app.Inbox.Report(o.stage.ctx, o.stage.token, inbox.Report{
		Submission: o.Submission, Complete: true,
		Attempts: []inbox.ReportedAttempt{{ID: "1", StartedAt: o.stage.clock.now().Add(-time.Minute), Error: "timeout"}},
	})
	o.keep(result, err)
}

// arrive is the customer's request, which is made once however often a workflow runs.
func (o *operation) arrive() {
	if !o.Request.ReceivedAt.IsZero() {
		return
	}
	o.Request.ReceivedAt = o.stage.clock.now().Add(-handlingTime)
	// The help desk's list is of Stripe's refunds.
	if o.charge.ID == "" || o.provider != o.stage.Provider {
		return
	}
	o.charge.Created = o.Request.ReceivedAt.Add(-o.askedAfter)
	if o.Decision.Facts == nil {
		o.Decision.Facts = fmt.Appendf(nil, `{"charged_at": %q}`, o.charge.Created.UTC().Format(time.RFC3339))
	}
	o.charge.PayerName, o.charge.PayerEmail = o.Customer.Name, o.Customer.Email
	o.stage.Provider.AddCharge(o.charge)
	o.stage.asked = append(o.stage.asked, o.requestRow())
}

func (o *operation) keep(result *inbox.Case, err error) {
	if o.stage.must(o.Key, err); err == nil {
		o.id = result.ID
	}
}

func (o *operation) refundByHand(amount int64) {
	_, err := o.stage.Provider.RefundByHand(o.charge.ID, amount)
	o.stage.must(o.Key, err)
}
