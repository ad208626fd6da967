package inbox_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

const (
	// settled is long enough for any call to have landed, and keyExpired for Stripe to forget its key.
	settled    = 3 * time.Minute
	keyExpired = 25 * time.Hour
	week       = 7 * 24 * time.Hour
	reason     = "The customer asked"
)

var (
	timedOut  = inbox.ReportedAttempt{Error: "timeout"}
	noLookup  = apptest.Stripe("lookup: false")
	automatic = apptest.Stripe("lookup: {automatic: true}, retry: {automatic: true}")
)

// desk is the inbox as Support works it and Approver signs for it.
type desk struct {
	*apptest.App
	t *testing.T
}

// open also marks the test as parallel.
func open(t *testing.T, options ...apptest.Option) desk {
	t.Helper()
	t.Parallel()
	return desk{apptest.New(t, options...), t}
}

// must fails the test if a use case does.
func (d desk) must(result *inbox.Case, err error) *inbox.Case {
	d.t.Helper()
	require.NoError(d.t, err)
	return result
}

// refund sends EUR 30 of the EUR 100, so that the provider would take a second one too.
func (d desk) refund(faults ...sandbox.Fault) apptest.Operation {
	d.t.Helper()
	d.Provider.FailNext(faults...)
	return d.SendRefund("request-1042:refund", 3000)
}

func (d desk) check(operation apptest.Operation) *inbox.Case {
	d.t.Helper()
	return d.must(d.Inbox.Check(d.t.Context(), operation.By(d.Support)))
}

func (d desk) retry(operation apptest.Operation) (*inbox.Case, error) {
	return d.Inbox.Retry(d.t.Context(), operation.By(d.Support), decide.RetryForm{})
}

func (d desk) approve(operation apptest.Operation) (*inbox.Case, error) {
	return d.Inbox.Approve(d.t.Context(), operation.Proposal().ID, d.Approver.Actor())
}

func (d desk) findAbsent(operation apptest.Operation, send bool) (*inbox.Case, error) {
	return d.Inbox.RecordFinding(d.t.Context(), operation.By(d.Support), rules.Finding{}, "Not in the dashboard", send)
}

func (d desk) compensate(operation apptest.Operation, name string) (*inbox.Case, error) {
	return d.Inbox.Compensate(d.t.Context(), operation.By(d.Support), name, "", reason)
}

func (d desk) exclude(operation apptest.Operation) (*inbox.Case, error) {
	return d.Inbox.Exclude(d.t.Context(), operation.By(d.Support), rules.Withdrawn, reason)
}

func (d desk) reopen(operation apptest.Operation) (*inbox.Case, error) {
	return d.Inbox.Reopen(d.t.Context(), operation.By(d.Support), reason)
}

// followup is the compensation that the newest proposal started.
func (d desk) followup(operation apptest.Operation) apptest.Operation {
	d.t.Helper()
	return d.Operation(operation.Proposal().Followup.Key)
}

func (d desk) dossier(operation apptest.Operation) *inbox.Dossier {
	d.t.Helper()
	dossier, err := d.Inbox.Dossier(d.t.Context(), operation.ID, d.Support.Actor(), 0)
	require.NoError(d.t, err)
	return dossier
}

// history is the timeline's text, newest first.
func (d desk) history(operation apptest.Operation) string {
	d.t.Helper()
	var lines []string
	for _, event := range d.dossier(operation).Events {
		lines = append(lines, event.Actor+": "+event.Text()+" "+event.Words)
	}
	return strings.Join(lines, "\n")
}

// paid fails the test unless the provider's live refunds are exactly these amounts.
func (d desk) paid(amounts ...int64) {
	d.t.Helper()
	var live []int64
	for _, refund := range d.Provider.Refunds() {
		if refund.Status.Live() {
			live = append(live, refund.Amount)
		}
	}
	require.Equal(d.t, amounts, live)
}

// refusal returns the rules' answer, and fails the test unless a use case was refused.
func (d desk) refusal(_ *inbox.Case, err error) wording.Answer {
	d.t.Helper()
	refused, ok := errors.AsType[*inbox.RefusedError](err)
	require.True(d.t, ok, "not a refusal: %v", err)
	return refused.Case.Answer(refused.Permission)
}

// badField returns the field that a use case refused.
func (d desk) badField(_ *inbox.Case, err error) string {
	d.t.Helper()
	bad, ok := errors.AsType[*inbox.FieldError](err)
	require.True(d.t, ok, "not a field error: %v", err)
	return bad.Field
}

func (d desk) send(submission inbox.Submission) (*inbox.Case, error) {
	return d.Inbox.Send(d.t.Context(), d.Token.Token, submission, false)
}

func (d desk) report(report inbox.Report) (*inbox.Case, error) {
	result, _, err := d.Inbox.Report(d.t.Context(), d.Token.Token, report)
	return result, err
}

func (d desk) operations() int64 {
	d.t.Helper()
	var count int64
	require.NoError(d.t, d.DB.Model(&models.Operation{}).Count(&count).Error)
	return count
}

// race runs the calls at once and returns how many went through. The others must have been refused or found stale.
func (d desk) race(calls int, call func(index int) (*inbox.Case, error)) int {
	d.t.Helper()
	errs := make([]error, calls)
	var group sync.WaitGroup
	for index := range calls {
		group.Go(func() { _, errs[index] = call(index) })
	}
	group.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	for _, err := range errs {
		if _, stale := errors.AsType[*inbox.StaleError](err); !stale {
			d.refusal(nil, err)
		}
	}
	return calls - len(errs)
}

// meanwhile runs during while a use case hangs at the provider, and returns what the use case does.
func meanwhile(hang *sandbox.Hang, useCase func() (*inbox.Case, error), during func()) (result *inbox.Case, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = useCase()
	}()
	defer func() {
		hang.Release()
		<-done
	}()
	select {
	case <-hang.Arrived():
		during()
	case <-done:
	}
	return
}

func withPayload(submission inbox.Submission, payload string) inbox.Submission {
	submission.Payload = []byte(payload)
	return submission
}
