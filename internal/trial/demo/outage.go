package demo

import (
	"context"
	"sync"
	"sync/atomic"

	"recovery-inbox/internal/trial/sandbox"
)

// Each outage meets this much new work.
const (
	burstRefunds     = 18
	burstCourierJobs = 9
	// firstBurstRequest is above the numbers that stories use.
	firstBurstRequest = 5001
)

var (
	sampleCustomers  = []string{"Marine AS", "Textiles SpA", "Ceramics Ltd", "Optics GmbH", "Theatre Trust", "Dairy BV", "Surveyors LLP"}
	sampleCurrencies = []string{"EUR", "USD", "EUR", "JPY"}
)

// outageSwitch is the pair of buttons on the Ledger page.
type outageSwitch struct {
	demo *Demo
	// mu keeps an outage from ending, or starting again, in the middle of its burst.
	mu       sync.Mutex
	requests int
	down     atomic.Bool
}

// Start takes the sandbox down and sends a burst of work into it.
func (o *outageSwitch) Start(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.down.Swap(true) {
		return nil
	}
	o.demo.Provider.ChooseFaults(writesInTurn(sandbox.DropReply(), sandbox.DropRequest(), sandbox.Unavailable()))

	s := &stage{Demo: o.demo, ctx: context.WithoutCancel(ctx)}
	for i := range burstRefunds {
		s.sampleRefund(o.nextRequest(), i).send()
	}
	// Reads fail only from here on: work whose first check fails waits, and makes no call that could be lost.
	o.demo.Provider.StartOutage(sandbox.Unavailable())
	for i := range burstCourierJobs {
		s.courierJob(o.nextRequest(), sampleCustomer(i)).send()
	}
	// The page that follows should not have to wait for the job.
	s.must("grouping", s.app.Outages.Group(s.ctx))
	return s.err
}

// End brings the sandbox back. It recovers nothing: that is the inbox's work.
func (o *outageSwitch) End() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.demo.Provider.ChooseFaults(nil)
	o.demo.Provider.EndOutage()
	o.down.Store(false)
}

// Ongoing reports whether the sandbox is down.
func (o *outageSwitch) Ongoing() bool { return o.down.Load() }

func (o *outageSwitch) nextRequest() int {
	o.requests++
	return firstBurstRequest + o.requests - 1
}

// writesInTurn gives the writes these faults, round and round.
func writesInTurn(faults ...sandbox.Fault) func(sandbox.Request) sandbox.Fault {
	var writes int
	return func(request sandbox.Request) sandbox.Fault {
		if !request.IsWrite() {
			return sandbox.Fault{}
		}
		writes++
		return faults[(writes-1)%len(faults)]
	}
}

func sampleCustomer(nth int) string { return sampleCustomers[nth%len(sampleCustomers)] }

// sampleRefund is one of many, which differ in customer, amount and currency.
func (s *stage) sampleRefund(request, nth int) *operation {
	return s.refund(request, "Refund of a cancelled order", sampleCustomer(nth), int64(1900+650*nth), sampleCurrencies[nth%len(sampleCurrencies)])
}
