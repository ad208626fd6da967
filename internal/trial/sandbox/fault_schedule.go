package sandbox

import "sync"

// FailNext gives one fault to each of the next writes, in order, after any already waiting.
// A repeat uses one up like any other write; a zero Fault lets one through.
func (p *Provider) FailNext(faults ...Fault) {
	p.faults.edit(func(s *faultSchedule) { s.writes = append(s.writes, faults...) })
}

// FailNextLookups is FailNext for reads. Each page of a list is one lookup.
func (p *Provider) FailNextLookups(faults ...Fault) {
	p.faults.edit(func(s *faultSchedule) { s.lookups = append(s.lookups, faults...) })
}

// ChooseFaults has choose pick the fault of every write and lookup for which none is waiting.
// It is called for one request at a time, so it can keep state without a lock. Nil removes it.
func (p *Provider) ChooseFaults(choose func(Request) Fault) {
	p.faults.edit(func(s *faultSchedule) { s.choose = choose })
}

// StartOutage gives this fault to every write and lookup that has no other, until EndOutage.
func (p *Provider) StartOutage(fault Fault) {
	p.faults.edit(func(s *faultSchedule) { s.outage = fault })
}

// EndOutage undoes StartOutage.
func (p *Provider) EndOutage() { p.StartOutage(Fault{}) }

// InOutage reports whether an outage has been started and not ended.
func (p *Provider) InOutage() bool {
	p.faults.mu.Lock()
	defer p.faults.mu.Unlock()
	return !p.faults.outage.isZero()
}

// DropNextReply applies the next write and closes its connection without an answer.
func (p *Provider) DropNextReply() { p.FailNext(DropReply()) }

// DropNextRequest closes the next write's connection before anything is applied.
func (p *Provider) DropNextRequest() { p.FailNext(DropRequest()) }

// HangNextRequest gives the next write the fault HangBeforeApplying.
func (p *Provider) HangNextRequest() *Hang {
	hang := NewHang()
	p.FailNext(HangBeforeApplying(hang))
	return hang
}

// HangNextReply gives the next write the fault HangAfterApplying.
func (p *Provider) HangNextReply() *Hang {
	hang := NewHang()
	p.FailNext(HangAfterApplying(hang))
	return hang
}

// DelayNextRequest gives the next write the fault ArriveLate.
func (p *Provider) DelayNextRequest() *Late {
	late := NewLate()
	p.FailNext(ArriveLate(late))
	return late
}

type faultSchedule struct {
	// choosing is apart from mu, so that a chooser may call the provider.
	choosing sync.Mutex

	mu              sync.Mutex
	writes, lookups []Fault
	choose          func(Request) Fault
	outage          Fault
}

func (s *faultSchedule) edit(edit func(*faultSchedule)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(s)
}

// pick prefers the most specific source: the queue, then the chooser, then the outage.
func (s *faultSchedule) pick(request Request) Fault {
	fault, choose := s.next(request)
	if choose == nil {
		return fault
	}
	s.choosing.Lock()
	defer s.choosing.Unlock()
	if chosen := choose(request.clone()); !chosen.isZero() {
		return chosen
	}
	return fault
}

// next returns a waiting fault alone, or else the outage and the chooser that may overrule it.
func (s *faultSchedule) next(request Request) (Fault, func(Request) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := &s.lookups
	if request.IsWrite() {
		queue = &s.writes
	}
	// A check reads the payment at the same time as its list, and the fault must not go to whichever comes first.
	if len(*queue) == 0 || request.ReadsPayment() {
		return s.outage, s.choose
	}
	fault := (*queue)[0]
	*queue = (*queue)[1:]
	return fault, nil
}
