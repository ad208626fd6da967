package simulation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"recovery-inbox/internal/rules"
)

// listing is what a lookup read.
type listing struct {
	failed, nothingToSeek       bool
	listedPayment, inconclusive bool
	reference                   string
	own                         []rules.Effect
	others                      []marked
	gone                        []string
	// cancelled holds the other effects on the payment that the provider shows as called off.
	cancelled []rules.Effect
	// currency is the payment's, if the provider said.
	currency string
}

// marked is an effect with the reference that it carries, if any.
type marked struct {
	rules.Effect
	reference string
}

// lookUp is the provider's side of a check. The world may go on before the inbox has recorded it.
func (w *world) lookUp(key string, payload order, known []string) listing {
	w.enterFromDesk()
	defer w.mutex.Unlock()
	w.finishTask()
	w.mayDoom(w.faultiness/5, crashInCheck)
	w.mayCrash(crashInCheck)
	w.land()
	found := w.list(key, payload, known)
	if w.overlaps() {
		w.meanwhile()
	}
	return found
}

func (w *world) list(key string, payload order, known []string) listing {
	found := listing{reference: w.onWire(key, payload, false).Reference}
	lists := w.listsPayment && w.knowsPayment && payload.Payment != ""
	switch {
	case found.reference == "" && !lists, w.chance(w.faultiness * w.lookupTrouble / 100):
		w.note(lookupFailed, key)
		return listing{failed: true, nothingToSeek: found.reference == "" && !w.listsPayment, reference: found.reference}
	case w.behindProxy && w.chance(w.faultiness/2):
		w.note(proxyLookedUp, key)
		return listing{inconclusive: true, reference: found.reference}
	}
	if found.listedPayment = lists; lists {
		found.currency = w.operations[0].currency
	}
	for _, e := range w.ledger {
		onPayment, reference := lists && e.order.Payment == payload.Payment, w.stored(e.order.Reference)
		own := reference != "" && reference == found.reference || slices.Contains(known, e.id)
		near := !own && reference != "" && e.order.Reference == found.reference
		switch {
		case e.account != w.account || e.gone:
			if w.readsByID && slices.Contains(known, e.id) {
				found.gone = append(found.gone, e.id)
			}
		case e.order.Undo == "" && !own && onPayment && !e.live() && w.saysCancelled:
			found.cancelled = append(found.cancelled, rules.Effect{ID: e.id, Status: rules.EffectFailed, ProviderStatus: "cancelled"})
		case e.order.Undo != "" || !own && (!onPayment && !near || !e.live()):
		case e.showsAt.After(w.now()):
			w.note(lookupLagged, e.id)
		case !w.contract.Lookup.Reliable && w.chance(w.faultiness):
			w.note(lookupMissed, e.id)
		case own:
			found.own = append(found.own, w.show(e))
		default:
			other := marked{w.show(e), reference}
			if other.Near = near; near {
				w.note(metNear, e.id)
			}
			if w.addsReference {
				other.Key = reference
			}
			found.others = append(found.others, other)
		}
	}
	w.note(lookedUp, key, len(found.own), len(found.others))
	return found
}

// stored is a reference as the provider keeps it.
func (w *world) stored(reference string) string {
	if w.lowersReferences {
		return strings.ToLower(reference)
	}
	return reference
}

// delivery is an event that the provider may deliver at any time, and any number of times.
type delivery struct {
	event
	about *entry
	times int
}

func (w *world) announce(e *entry) {
	if w.contract.Events {
		w.events = append(w.events, &delivery{about: e, event: event{
			ID: "evt_" + strconv.Itoa(len(w.events)+1), Reference: w.stored(e.order.Reference), Payment: e.order.Payment, Account: e.accountName, Effect: w.effect(e),
			Destination: cmp.Or(w.operation(e.operation), w.operations[0]).destination,
		}})
	}
}

func (w *world) someEvent() func() {
	if len(w.events) == 0 {
		return nil
	}
	index := w.random.IntN(len(w.events))
	return func() { w.deliver(index) }
}

func (w *world) deliver(index int) {
	d, kind := w.events[index], eventCame
	switch op := w.operation(d.about.operation); {
	case d.times > 0:
		kind = eventRepeated
	case op != nil && !op.exists:
		kind = eventEarly
	case slices.ContainsFunc(w.events[index+1:], func(later *delivery) bool { return later.about == d.about && later.times > 0 }):
		kind = eventOvertook
	}
	w.note(kind, d.ID, d.Effect.ID, d.Effect.Status)
	d.about.vouched = d.about.vouched || d.Effect.Status == rules.EffectApplied
	d.times++
	w.use(func() { w.desk.receive(d.event) })
}
