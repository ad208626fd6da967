package flow

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// patience is how long a person or a claim waits for room. It outlasts a slow call, since a backlog may fill every place.
	patience = 10 * time.Second
	// sendersPatience is shorter, since a send that finds no room is queued ahead of the backlog.
	sendersPatience = 2 * time.Second
	// leaseMargin is what a place's lease has beyond one call. A request that starts in its second half renews it.
	leaseMargin = 15 * time.Second
)

var errNoRoom = errors.New("the provider's limits left no room for the request")

// Visit is one operation's run of requests to its provider, one after another: the pages of
// a check, then perhaps a send. It takes one place of the concurrency limit, and a slot of the rate for each request.
type Visit struct {
	// ReadIsProbe is set when a read that works ends a suspension.
	ReadIsProbe bool
	// Trouble is the kind of the last failure that a request met, if the provider or the network was at fault.
	Trouble rules.Cause
	// AccountShut is set if the provider refused the last request access to the visit's account.
	AccountShut bool

	pace
	control     *Control
	destination string
	// account is empty unless the provider can refuse access to it alone.
	account string
	// gate and accountGate are as they stood when the operation was read.
	gate, accountGate models.Gate
	// contract is that of the destination itself, whose limits its compensations share.
	contract rules.Contract
	// line is nil until it has been given room there.
	line     *line
	hasPlace bool
	// slot is for the next request, and inUse is that of the one under way, which the transport's goroutine reads.
	slot  *slot
	inUse *atomic.Pointer[slot]
	// comeBack takes the job's seat again after a request.
	comeBack func()
	// toldToWait is set once an answer has carried Retry-After.
	toldToWait bool
	// err is a failure to keep the books. It must not cost an answer, so it is returned at the end.
	err error
}

// visitingKey outlasts the meter, which a check of another destination takes off.
type visitingKey struct{}

// VisitOf returns the visit that is under way, or nil.
func VisitOf(ctx context.Context) *Visit {
	v, _ := destination.MeterOf(ctx).(*Visit)
	return v
}

// Visiting runs work that makes requests, in the visit that is under way or one of its own.
// Where the limits leave no room in time, it refuses the work as rules.Throttled before it has begun.
func (f *Control) Visiting(ctx context.Context, subject *decide.Case, by decide.Agent, work func(context.Context) (*decide.Case, error)) (*decide.Case, error) {
	return f.visit(ctx, subject, func(v *Visit) error {
		if jobs.Running(ctx).Lane != "" {
			v.Limits = v.contract.BackgroundLimits()
		}
		return v.enter(ctx, subject, by)
	}, work)
}

// Calling is Visiting for a call that has been committed, and so cannot be refused. Outside a visit, only a
// destination without limits allows that, and only for new work, which is no backlog to ramp up.
func (f *Control) Calling(ctx context.Context, subject *decide.Case, work func(context.Context) (*decide.Case, error)) (*decide.Case, error) {
	return f.visit(ctx, subject, func(v *Visit) error {
		v.rampFrom = time.Time{}
		return nil
	}, work)
}

func (f *Control) visit(ctx context.Context, subject *decide.Case, enter func(*Visit) error, work func(context.Context) (*decide.Case, error)) (_ *decide.Case, err error) {
	if VisitOf(ctx) != nil {
		return work(ctx)
	}
	contract := f.ContractNamed(subject.Destination)
	v := &Visit{control: f, destination: subject.Destination, gate: subject.Flow.Gate, contract: contract, pace: pace{
		Limits: contract.Limits, rampFrom: subject.Flow.RampFrom, lease: contract.Timeout + leaseMargin,
	}}
	if contract.HasAccounts {
		v.account, v.accountGate = subject.Account, subject.Flow.AccountGate
	}
	defer func() { err = cmp.Or(err, errors.Join(v.err, v.leave(ctx))) }()
	if err := enter(v); err != nil {
		return nil, err
	}
	if v.slot != nil {
		v.inUse = new(atomic.Pointer[slot])
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: v.noteWritten})
	}
	return work(destination.WithMeter(context.WithValue(ctx, visitingKey{}, true), v))
}

// Unlimited reports whether nothing slows its requests.
func (v *Visit) Unlimited() bool { return v.Concurrency == 0 && v.rateAt(v.control.Now()) == 0 }

// Together makes two reads at once. Only an unlimited visit can, since any other has one place and one slot.
func (v *Visit) Together(ctx context.Context, first, second func(context.Context)) {
	beside := *v
	var group sync.WaitGroup
	group.Go(func() { second(destination.WithMeter(ctx, &beside)) })
	defer func() {
		group.Wait()
		v.err, v.toldToWait, v.Trouble = errors.Join(v.err, beside.err), v.toldToWait || beside.toldToWait, cmp.Or(v.Trouble, beside.Trouble)
	}()
	first(ctx)
}

// SpareNewWork keeps the visit's failures from stopping automatic sends, as those of
// a list that cannot be read would at every round. A Retry-After still counts.
func (v *Visit) SpareNewWork() { v.contract.Retry.Automatic = false }

// enter takes a place and the first slot.
func (v *Visit) enter(ctx context.Context, subject *decide.Case, by decide.Agent) error {
	now := v.control.Now()
	if v.gate.Busy(now) {
		return &decide.RefusedError{Case: subject, Permission: rules.Busy(*v.gate.BusyUntil)}
	}
	if v.Unlimited() {
		return nil
	}
	defer jobs.StepAway(ctx)()
	waiting, stop := jobs.UntilStop(ctx)
	defer stop()
	rank, patience := standingInLine(ctx, subject, by)
	given := v.take(waiting, &ticket{rank: rank, giveUp: now.Add(patience), place: v.Concurrency > 0, slot: v.rateAt(now) > 0})
	switch {
	case given.err != nil:
		return given.err
	case !given.busyUntil.IsZero():
		return &decide.RefusedError{Case: subject, Permission: rules.Busy(given.busyUntil)}
	case !given.granted:
		return cmp.Or[error](ctx.Err(), &decide.RefusedError{Case: subject, Permission: rules.AtLimit(v.control.Now().Add(rateWindow))})
	}
	return nil
}

// standingInLine says whom a visit goes ahead of, and how long it waits.
func standingInLine(ctx context.Context, subject *decide.Case, by decide.Agent) (rank, time.Duration) {
	switch job := jobs.Running(ctx); {
	case ctx.Value(visitingKey{}) != nil:
		// Two visits that each waited for the other's destination would block both.
		return backlog, 0
	case job.Lane.GoesAhead():
		return awaited, job.Patience
	case job.Lane != "" && by.IsPerson():
		return awaited, max(job.Patience, sendersPatience)
	case by.Token != "" && subject.Origin == models.OriginSend:
		return attended, sendersPatience
	case by.Token != "" || by.IsPerson():
		return attended, patience
	default:
		return backlog, job.Patience
	}
}

func (v *Visit) take(ctx context.Context, t *ticket) answer {
	line := v.control.lineTo(v.destination)
	t.pace = v.pace
	given := line.wait(ctx, t)
	if given.granted {
		v.line, v.hasPlace, v.slot = line, v.hasPlace || t.place, cmp.Or(given.slot, v.slot)
	}
	return given
}

// goOn is take for a visit that has entered.
func (v *Visit) goOn(ctx context.Context, slot bool) error {
	if given := v.take(ctx, &ticket{rank: underWay, slot: slot}); !given.granted {
		return cmp.Or(given.err, ctx.Err())
	}
	return nil
}

// AwaitSlot returns once the next request may start. A slot left unused for half its transit time is replaced.
func (v *Visit) AwaitSlot(ctx context.Context) error {
	now := v.control.Now()
	if v.rateAt(now) == 0 {
		return nil
	}
	if v.slot == nil || now.Sub(v.slot.from) >= longestTransit/2 {
		defer jobs.StepAway(ctx)()
		v.slot.endBy(now)
		v.slot = nil
		if err := v.goOn(ctx, true); err != nil {
			return err
		}
	}
	return v.control.queue.SleepUntil(ctx, v.slot.from)
}

// Admit implements destination.Meter.
func (v *Visit) Admit(ctx context.Context) error {
	if v.toldToWait {
		return errors.New("the provider has asked not to be called for a while")
	}
	v.comeBack = jobs.StepAway(ctx)
	if v.AwaitSlot(ctx) != nil || v.leaseRunsShort() && v.goOn(ctx, false) != nil {
		v.comeBack()
		return errNoRoom
	}
	if v.inUse != nil {
		v.inUse.Store(v.slot)
	}
	v.slot = nil
	return nil
}

func (v *Visit) leaseRunsShort() (short bool) {
	if v.hasPlace {
		v.line.edit(func() { short = v.control.Now().Sub(v.line.sharedAt) > leaseMargin/2 })
	}
	return short
}

func (v *Visit) noteWritten(httptrace.WroteRequestInfo) {
	v.inUse.Load().endAt(v.control.Now().Add(arrivalMargin + rateWindow))
}

// Observe implements destination.Meter.
func (v *Visit) Observe(ctx context.Context, call destination.Call, exchange destination.Exchange) {
	if v.inUse != nil {
		v.inUse.Swap(nil).endBy(v.control.Now().Add(rateWindow))
	}
	v.comeBack()
	v.Trouble, v.AccountShut = cmp.Or(outageCause(exchange), v.Trouble), v.account != "" && exchange.Status == http.StatusForbidden
	// A closed tab says nothing about the provider.
	if !errors.Is(ctx.Err(), context.Canceled) {
		v.err = errors.Join(v.err, v.noteHealth(context.WithoutCancel(ctx), call, exchange))
	}
}

func (v *Visit) leave(ctx context.Context) error {
	if v.line == nil {
		return nil
	}
	v.slot.endBy(v.control.Now())
	if v.hasPlace {
		v.line.edit(func() { v.line.places-- })
	}
	return v.goOn(context.WithoutCancel(ctx), false)
}
