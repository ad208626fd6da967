package drill

import (
	"context"
	"slices"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

// apart is the destination as a scene's inbox sees it. Scenes share the samples' payments, so
// what others and earlier drills have left on one would hold them all. Only that is left out.
type apart struct {
	destination.Configured
	scene *scene
}

// Route is only ever compared. One of its own keeps other scenes' operations from counting as a renamed destination's.
func (a apart) Route(account string) rules.Route {
	route := a.Configured.Route(account)
	route.Address += "#" + a.scene.alias
	return route
}

func (a apart) Lookup(ctx context.Context, request destination.Request, known []string) (destination.Listing, error) {
	listing, err := a.Configured.Lookup(ctx, request, known)
	listing.Others = slices.DeleteFunc(listing.Others, func(other destination.Marked) bool { return a.scene.isLeftOver(other.Key) })
	if listing.Payment != nil {
		leaveWhole(listing.Payment.Funds)
	}
	return listing, err
}

// readApart reads payments as apart lists them.
type readApart struct{ destination.PaymentReader }

func (r readApart) ReadPayment(ctx context.Context, request destination.Request) (destination.Payment, error) {
	payment, err := r.PaymentReader.ReadPayment(ctx, request)
	leaveWhole(payment.Funds)
	return payment, err
}

// leaveWhole keeps the refunds that are left out from showing as money which no list explains.
func leaveWhole(funds *destination.Funds) {
	if funds != nil {
		funds.Left = funds.Paid
	}
}

func (s *scene) isLeftOver(reference string) bool {
	ofADrill := strings.Contains(reference, keyPrefix) || strings.HasPrefix(reference, s.series)
	return ofADrill && !slices.ContainsFunc(s.operations, func(o *operation) bool { return strings.Contains(reference, o.number) })
}

// setApart keeps the abilities that the inbox asks for by their types.
func (s *scene) setApart() destination.Configured {
	base := apart{s.destination, s}
	reader, reads := s.destination.(destination.PaymentReader)
	lister, lists := s.destination.(destination.EffectLister)
	switch {
	case reads && lists:
		return struct {
			apart
			destination.PaymentReader
			destination.EffectLister
		}{base, readApart{reader}, lister}
	case reads:
		return struct {
			apart
			destination.PaymentReader
		}{base, readApart{reader}}
	case s.hearsEvents():
		return struct {
			apart
			destination.EventReader
		}{base, s.destination.(destination.EventReader)}
	case lists:
		return struct {
			apart
			destination.EffectLister
		}{base, lister}
	}
	return base
}
