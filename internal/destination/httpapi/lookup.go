package httpapi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
)

// search is one lookup in progress. A first send waits while it fails, so it fails only on what may pass
// or may hide the effect. What an ordinary API would answer every time is a doubt, which proves nothing.
type search struct {
	*api
	payload gjson.Result
	known   []string
	listing destination.Listing
	// seen counts the items by id, or by what stands for one.
	seen map[string]int
	// marked and blind say whether items were met with, and without, the match field.
	marked, blind bool
	firstStatus   int
}

func (a *api) Lookup(ctx context.Context, request destination.Request, known []string) (destination.Listing, error) {
	if a.lookup == nil {
		return destination.Listing{}, destination.ErrNoLookup
	}
	payload, err := parsePayload(request)
	if err != nil {
		return destination.Listing{}, err
	}
	s := search{api: a, payload: payload, known: known, seen: map[string]int{}}
	if s.listing.Reference, _ = readID(payload, a.shape.match); s.listing.Reference == "" {
		if a.lookup.items == "" || !a.lookup.goesBy(a.shape.payment) {
			return s.listing, fmt.Errorf("%w: it has no %s", destination.ErrNothingToSeek, a.shape.match)
		}
		// The payment's list still shows what was made by hand.
		s.doubt("the payload has no " + a.shape.match)
	}
	if err := s.read(ctx, valuesOf(request)); err != nil || !request.Attempted || !s.lookup.goesBy(s.shape.match) {
		return s.listing, err
	}
	err = s.readTidied(ctx, valuesOf(request))
	return s.listing, err
}

func (s *search) read(ctx context.Context, values destination.Values) error {
	target, err := s.lookup.firstPage(values)
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", destination.ErrNothingToSeek, err)
	case s.lookup.items == "":
		return s.readObject(s.get(ctx, target))
	}
	return s.readList(ctx, target)
}

func (s *search) provesAbsence() bool {
	return s.Contract().Lookup.Reliable && !s.listing.Inconclusive && len(s.listing.Own) == 0
}

// readTidied asks again in the forms that a provider may store: it may then search by the exact text.
func (s *search) readTidied(ctx context.Context, values destination.Values) error {
	tidied := norm.NFC.String(strings.TrimSpace(s.listing.Reference))
	asked := []string{s.listing.Reference}
	for _, form := range []string{strings.ToLower(tidied), strings.ToUpper(tidied), tidied} {
		if slices.Contains(asked, form) || !s.provesAbsence() || slices.ContainsFunc(s.listing.Others, isNear) {
			continue
		}
		asked = append(asked, form)
		if err := s.readAs(ctx, values, form); err != nil {
			return err
		}
	}
	return nil
}

func isNear(other destination.Marked) bool { return other.Effect.Near }

func (s *search) readAs(ctx context.Context, values destination.Values, reference string) error {
	again := search{api: s.api, payload: s.payload, known: s.known, seen: map[string]int{}, listing: destination.Listing{Raw: s.listing.Raw}}
	err := again.read(ctx, func(name string) gjson.Result {
		if name == "payload."+s.shape.match {
			return gjson.Result{Type: gjson.String, Str: reference}
		}
		return values(name)
	})
	s.listing.Raw, s.listing.Own = again.listing.Raw, again.listing.Own
	s.listing.Others = append(s.listing.Others, slices.DeleteFunc(again.listing.Others, func(other destination.Marked) bool { return !isNear(other) })...)
	if again.firstStatus == http.StatusBadRequest || again.firstStatus == http.StatusUnprocessableEntity {
		// The provider takes no reference of that form, so it has stored none.
		return nil
	}
	s.listing.Inconclusive, s.listing.Doubt = again.listing.Inconclusive, again.listing.Doubt
	return err
}

func (s *search) readObject(exchange destination.Exchange) error {
	body := exchange.JSON()
	item := document.At(body, s.shape.item)
	// An error can repeat the reference that was asked for.
	identified := s.shape.statusOf(item) != "" || s.shape.idOf(item) != "" && s.kinship(item) == own
	holdsEffect := exchange.Succeeded() && s.shape.holdsEffect(body) && (identified || s.shape.complaint(body, s.payload) == "")
	switch {
	case s.lookup.absent.describes(exchange) && (s.lookup.absent.value != "" || !holdsEffect):
		return nil
	case !holdsEffect && s.mayMeanNone(exchange):
		s.doubt(fmt.Sprintf("the answer was a %d that lookup.absent does not describe", exchange.Status))
		return nil
	}
	if _, err := destination.ReadPage(exchange, s.wire.Secrets); err != nil {
		return err
	}
	switch {
	case body.IsArray():
		return errors.New(`the reply is a list: set lookup.items to "."`)
	case !holdsEffect:
		return destination.ReadError(exchange, s.wire.Secrets)
	case s.kinship(item) == stranger:
		// It is what the address names, so it may be ours in a form that the settings cannot read.
		return fmt.Errorf("the reply does not have the %s that was asked for", s.shape.match)
	case s.kinship(item) != own:
		s.doubt("the reply is about another " + s.shape.match)
	}
	return s.add(item)
}

// mayMeanNone is false once the settings say how the API itself words that status: then something else is answering.
func (s *search) mayMeanNone(exchange destination.Exchange) bool {
	return saysNone(exchange) && exchange.Status != s.lookup.absent.status
}

func (s *search) readList(ctx context.Context, target *url.URL) error {
	var read progress
	tally := s.wire.Tally()
	defer tally.End()
	seenPages := map[[sha256.Size]byte]bool{}
	for target != nil {
		if err := tally.GoOn(ctx); err != nil {
			return err
		}
		if read.pages == s.lookup.maxPages {
			return s.cutShort(fmt.Errorf("the list has more than %d pages", read.pages))
		}
		exchange := s.get(ctx, target)
		if exchange.Succeeded() && len(exchange.Body) > destination.MaxReply {
			return s.cutShort(errors.New("a page of the list is longer than 1 MiB"))
		}
		items, err := s.itemsOf(exchange, read)
		if err != nil {
			return err
		}
		digest := sha256.Sum256(exchange.Body)
		if seenPages[digest] {
			s.doubt("the list's pages repeat")
			break
		}
		seenPages[digest] = true
		for _, item := range items {
			if err := s.add(item); err != nil {
				return err
			}
		}
		// It fails however it lists, since the rest may hold a lookalike.
		if err := tally.Count(s.listing, len(exchange.Body)); err != nil {
			return err
		}
		read = progress{pages: read.pages + 1, items: read.items + len(items), lastWasEmpty: len(items) == 0}
		if target, err = s.lookup.pageAfter(target, read, exchange); err != nil {
			return s.cutShort(err)
		}
	}
	// A provider that leaves the field out of its lists would make every effect look absent.
	if s.blind && !s.marked {
		s.doubt("no item in the list has the field " + s.shape.match)
	}
	return nil
}

func (s *search) itemsOf(exchange destination.Exchange, read progress) ([]gjson.Result, error) {
	body := exchange.JSON()
	list := document.At(body, s.lookup.items)
	if !list.IsArray() {
		if empty, vouched := s.isEmptyPage(exchange, read); vouched {
			return nil, nil
		} else if empty {
			return nil, s.cutShort(fmt.Errorf("the answer was a %d without the list: if that is how the API says that there is none, declare it as lookup.absent", exchange.Status))
		}
	}
	switch _, err := destination.ReadPage(exchange, s.wire.Secrets); {
	case err != nil:
		return nil, err
	case document.Complaint(body, gjson.Result{}) != "":
		return nil, destination.ReadError(exchange, s.wire.Secrets)
	case !list.IsArray():
		return nil, fmt.Errorf("the reply has no list at %q", s.lookup.items)
	}
	return list.Array(), nil
}

// isEmptyPage judges an answer that has no list, which is vouched for if it is empty in the API's own way.
func (s *search) isEmptyPage(exchange destination.Exchange, read progress) (empty, vouched bool) {
	body, numbered := exchange.JSON(), s.lookup.pageParam != ""
	switch {
	case !exchange.Succeeded() && read.pages > 0 && !numbered:
		// A page that the provider itself linked to must be there.
		return false, false
	case exchange.Succeeded() && (s.kinship(body) >= near || slices.ContainsFunc(body.Get("@values").Array(), s.shape.holdsEffect)):
		// The items are somewhere else.
		return false, false
	case exchange.Status == http.StatusNoContent, s.lookup.absent.describes(exchange):
		return true, true
	case exchange.IsPage():
		return false, false
	case s.mayMeanNone(exchange), read.pages > 0 && exchange.Status == http.StatusBadRequest:
		return true, false
	}
	return false, false
}

// cutShort is for a list that cannot be read to its end. If it is the payment's own, the rest may hold a lookalike.
func (s *search) cutShort(why error) error {
	if s.lookup.goesBy(s.shape.payment) {
		return why
	}
	s.doubt(why.Error())
	return nil
}

func (s *search) doubt(why string) {
	s.listing.Inconclusive, s.listing.Doubt = true, cmp.Or(s.listing.Doubt, why)
}

func (s *search) get(ctx context.Context, target *url.URL) destination.Exchange {
	exchange := s.wire.Do(ctx, destination.Call{Method: http.MethodGet, URL: target.String(), Header: s.header()})
	s.wire.Secrets.Keep(&s.listing, exchange)
	s.firstStatus = cmp.Or(s.firstStatus, exchange.Status)
	return exchange
}
